/* query/pivot.h: a table as a tree of groups that ends in single rows. Each level is totalled when it is opened.
 * A name and its id are one level; a stack has one for each frame.
 */
#ifndef TD_QUERY_PIVOT_H
#define TD_QUERY_PIVOT_H

#include "query/cube.h"

struct td_pivot {
    struct td_spec spec;
    struct td_order row_order; /* if unset, single rows follow the spec's order */
};

/* A group of the pivot. A zeroed place is the top. */
struct td_place {
    size_t level;   /* the first of the spec's groups that is still to come */
    uint32_t stack; /* how far down a stack it is, if that group is one */
    struct td_match matches[TD_MAX_ITEMS];
    size_t match_count;
};

/* `query` narrowed to the rows under `place`, from which it then borrows. */
struct td_query td_place_query(const struct td_place *place, struct td_query query);

/* Scans `query` once for all that td_pivot_open() will need of it. NULL on failure. */
struct td_cube *td_pivot_cube(const struct td_pivot *pivot, const struct td_query *query, struct td_error *err);
/* What is under `place`: groups or single rows. The last columns are the spec's, and those before them the label.
 * `place` moves on past a stack level at which every stack ends. */
bool td_pivot_open(const struct td_pivot *pivot, const struct td_cube *cube, const struct td_query *query,
                   struct td_place *place, struct td_result *children, struct td_error *err);
/* The place of one of the groups that td_pivot_open() gave. */
struct td_place td_pivot_child(const struct td_pivot *pivot, const struct td_place *parent,
                               const struct td_result *children, size_t position);
void td_pivot_add_label(const struct td_pivot *pivot, const struct td_place *parent, const struct td_result *children,
                        size_t position, struct td_text *text);
/* Names a child among its siblings, whatever the selection or the order. */
uint64_t td_pivot_key(const struct td_pivot *pivot, const struct td_result *children, size_t position);

typedef TD_VEC(uint64_t) td_keys;
/* Gets the keys of the groups that lead, from the top, to one that was found. */
typedef void td_path_visitor(void *context, const td_keys *path);

/* Does nothing if `visited` has the path already. */
void td_path_visit_once(struct td_map *visited, const td_keys *path, td_path_visitor *visit, void *context);

/* Visits the heaviest groups, at any depth, whose label matches. */
bool td_pivot_find(const struct td_pivot *pivot, const struct td_query *query, struct td_regex *regex, size_t limit,
                   td_path_visitor *visit, void *context, struct td_error *err);

#endif
