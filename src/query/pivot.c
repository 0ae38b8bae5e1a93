#include "query/pivot.h"

#include "query/test.h"

static bool is_stack(const struct td_item *item)
{
    return item->key.column->unit == TD_UNIT_STACK;
}

/* How many of the groups, from `level` on, make one level of the tree. */
static size_t level_width(const struct td_items *groups, size_t level)
{
    const char *id = groups->items[level].key.column->id;
    return id && level + 1 < groups->count && strcmp(groups->items[level + 1].key.column->name, id) == 0 ? 2 : 1;
}

struct td_query td_place_query(const struct td_place *place, struct td_query query)
{
    query.matches = place->matches;
    query.match_count = place->match_count;
    return query;
}

static struct td_spec spec_of(const struct td_pivot *pivot)
{
    struct td_spec spec = pivot->spec;
    /* Groups have no value of a plain column, so they are ordered by its extreme. */
    const struct td_column *by = spec.order.item.key.column;
    if (by && spec.order.item.total == TD_TOTAL_NONE && td_total_fits(TD_TOTAL_MAX, by) &&
        td_items_find(&pivot->spec.groups, &spec.order.item) == pivot->spec.groups.count)
        spec.order.item = td_item_of(by, spec.order.descending ? TD_TOTAL_MAX : TD_TOTAL_MIN);
    return spec;
}

struct td_cube *td_pivot_cube(const struct td_pivot *pivot, const struct td_query *query, struct td_error *err)
{
    const struct td_spec spec = spec_of(pivot);
    return td_cube_new(query, &spec, td_item_is_set(&pivot->row_order.item) ? &pivot->row_order : &pivot->spec.order,
                       err);
}

static bool open_rows(const struct td_pivot *pivot, const struct td_cube *cube, const struct td_query *query,
                      struct td_result *children, struct td_error *err)
{
    struct td_items columns = {0};
    if (!td_items_parse(query->schema, query->schema->label, &columns, err))
        return false;
    for (size_t i = 0; i < pivot->spec.columns.count; i++)
        td_items_add(&columns, pivot->spec.columns.items[i]);
    return td_result_of_rows(children, query, &columns, td_cube_rows(cube, query, err), err);
}

static bool open_groups(const struct td_pivot *pivot, const struct td_cube *cube, const struct td_query *query,
                        const struct td_place *place, struct td_result *children, struct td_error *err)
{
    struct td_spec spec = spec_of(pivot);
    spec.groups.count = 0;
    for (size_t i = 0; i < level_width(&pivot->spec.groups, place->level); i++) {
        struct td_item item = pivot->spec.groups.items[place->level + i];
        item.key.is_step = is_stack(&item);
        item.key.from = place->stack;
        td_items_add(&spec.groups, item);
    }
    return td_cube_groups(cube, children, query, &spec, err);
}

static bool stack_ends(int64_t step, uint32_t from)
{
    return step == TD_NULL || step == from;
}

/* A share is of everything in the pivot, not just of the group above. */
static bool widen_shares(const struct td_pivot *pivot, const struct td_cube *cube, const struct td_query *whole,
                         const struct td_query *part, struct td_result *children, struct td_error *err)
{
    for (size_t i = 0; i < pivot->spec.columns.count; i++) {
        const struct td_item *item = &pivot->spec.columns.items[i];
        if (item->total != TD_TOTAL_SHARE)
            continue;
        struct td_spec spec = {0};
        struct td_result sums[2] = {{0}};
        td_items_add(&spec.columns, td_item_of(item->key.column, TD_TOTAL_SUM));
        bool ok = td_cube_groups(cube, &sums[0], part, &spec, err) && td_cube_groups(cube, &sums[1], whole, &spec, err);
        td_values *shares = &children->columns.items[children->columns.count - pivot->spec.columns.count + i].values;
        for (size_t g = 0; ok && g < shares->count; g++)
            if (shares->items[g] != TD_NULL && td_result_get(&sums[1], 0, 0) > 0)
                shares->items[g] =
                    td_scale(shares->items[g], td_result_get(&sums[0], 0, 0), td_result_get(&sums[1], 0, 0));
        td_result_fini(&sums[0]);
        td_result_fini(&sums[1]);
        if (!ok)
            return false;
    }
    return true;
}

bool td_pivot_open(const struct td_pivot *pivot, const struct td_cube *cube, const struct td_query *query,
                   struct td_place *place, struct td_result *children, struct td_error *err)
{
    for (;;) {
        const struct td_query narrowed = td_place_query(place, *query);
        if (place->level >= pivot->spec.groups.count)
            return open_rows(pivot, cube, &narrowed, children, err);
        if (!open_groups(pivot, cube, &narrowed, place, children, err))
            return false;
        if (!is_stack(&pivot->spec.groups.items[place->level]) || children->rows.count != 1 ||
            !stack_ends(td_result_get(children, 0, 0), place->stack))
            return !place->match_count || widen_shares(pivot, cube, query, &narrowed, children, err);
        *place = td_pivot_child(pivot, place, children, 0);
        td_result_fini(children);
    }
}

struct td_place td_pivot_child(const struct td_pivot *pivot, const struct td_place *parent,
                               const struct td_result *children, size_t position)
{
    const struct td_items *groups = &pivot->spec.groups;
    size_t width = level_width(groups, parent->level);
    struct td_place place = *parent;

    for (size_t i = 0; i < width; i++) {
        const struct td_item *item = &groups->items[parent->level + i];
        place.matches[parent->level + i] = (struct td_match){{item->key.column, is_stack(item), .from = parent->stack},
                                                             td_result_get(children, i, position)};
    }
    place.match_count = parent->level + width;
    int64_t value = place.matches[parent->level].value;
    bool goes_on = is_stack(&groups->items[parent->level]) && !stack_ends(value, parent->stack);
    place.stack = goes_on ? (uint32_t)value : 0;
    place.level += goes_on ? 0 : width;
    return place;
}

static size_t label_width(const struct td_pivot *pivot, const struct td_result *children)
{
    return children->columns.count - TD_MIN(pivot->spec.columns.count, children->columns.count);
}

void td_pivot_add_label(const struct td_pivot *pivot, const struct td_place *parent, const struct td_result *children,
                        size_t position, struct td_text *text)
{
    size_t start = text->length;
    if (!children->listing && is_stack(&pivot->spec.groups.items[parent->level])) {
        int64_t step = td_result_get(children, 0, position);
        td_text_add_clean(text, step == TD_NULL         ? "[no stack]"
                                : step == parent->stack ? "[self]"
                                                        : td_value_string(children->source, TD_UNIT_STACK, step));
        return;
    }
    for (size_t i = 0; i < label_width(pivot, children); i++) {
        const struct td_result_column *column = &children->columns.items[i];
        int64_t value = td_result_get(children, i, position);
        if (value == TD_NULL)
            continue;
        td_text_add(text, text->length > start ? " " : "");
        if (text->length == start && column->unit == TD_UNIT_ID)
            td_text_printf(text, "%s ", column->name);
        td_value_add_text(children->source, column->unit, value, text);
    }
    if (text->length == start)
        td_text_printf(text, "[no %s]", children->columns.items[0].name);
}

uint64_t td_pivot_key(const struct td_pivot *pivot, const struct td_result *children, size_t position)
{
    if (children->listing)
        return td_result_row(children, position);
    uint64_t key = 0;
    for (size_t i = 0; i < label_width(pivot, children); i++)
        key = td_hash_add(
            key, td_value_key(children->source, children->columns.items[i].unit, td_result_get(children, i, position)));
    return key;
}

struct finder {
    const struct td_items *groups;
    struct td_regex *regex;
    struct td_result flat; /* every innermost group */
    bool *frame_matches;
    td_keys path;
    td_ids nodes;
    struct td_text label;
};

/* Extends the path down a stack, and returns whether it stopped at a frame that matches. */
static bool follow_stack(struct finder *finder, int64_t stack)
{
    const struct td_node *nodes = finder->flat.source->names.nodes;
    finder->nodes.count = 0;
    for (int64_t node = stack; node > 0; node = nodes[node].parent)
        td_vec_push(&finder->nodes, (uint32_t)node);
    for (size_t i = finder->nodes.count; i--;) {
        td_vec_push(&finder->path,
                    td_hash_add(0, td_value_key(finder->flat.source, TD_UNIT_STACK, finder->nodes.items[i])));
        if (finder->frame_matches[nodes[finder->nodes.items[i]].frame])
            return true;
    }
    return false;
}

/* Makes the path to the outermost group of this row that matches, if one does. It stops at a stack. */
static bool follow(struct finder *finder, size_t position)
{
    finder->path.count = 0;
    for (size_t level = 0, width; level < finder->flat.columns.count - 1; level += width) {
        uint64_t key = 0;
        width = level_width(finder->groups, level);
        if (is_stack(&finder->groups->items[level]))
            return follow_stack(finder, td_result_get(&finder->flat, level, position));

        td_text_truncate(&finder->label, 0);
        for (size_t i = level; i < level + width; i++) {
            int64_t value = td_result_get(&finder->flat, i, position);
            key = td_hash_add(key, td_value_key(finder->flat.source, finder->flat.columns.items[i].unit, value));
            td_text_add(&finder->label, finder->label.length ? " " : "");
            td_value_add_text(finder->flat.source, finder->flat.columns.items[i].unit, value, &finder->label);
        }
        td_vec_push(&finder->path, key);
        if (td_regex_matches(finder->regex, 0, td_text_get(&finder->label)))
            return true;
    }
    return false;
}

void td_path_visit_once(struct td_map *visited, const td_keys *path, td_path_visitor *visit, void *context)
{
    uint64_t hash = 0;
    for (size_t step = 0; step < path->count; step++)
        hash = td_hash_add(hash, path->items[step]);
    uint32_t *seen = td_map_at(visited, hash);
    if (*seen == TD_NONE)
        visit(context, path);
    *seen = 0;
}

bool td_pivot_find(const struct td_pivot *pivot, const struct td_query *query, struct td_regex *regex, size_t limit,
                   td_path_visitor *visit, void *context, struct td_error *err)
{
    struct finder finder = {.groups = &pivot->spec.groups, .regex = regex};
    struct td_spec spec = {0};
    struct td_map visited = {0};

    for (size_t i = 0; i < finder.groups->count && !(i && is_stack(&finder.groups->items[i - 1])); i++)
        td_items_add(&spec.groups, finder.groups->items[i]);
    td_items_add(&spec.columns, td_item_of(NULL, TD_TOTAL_COUNT));
    if (!td_result_of_groups(&finder.flat, query, &spec, err))
        return false;
    finder.frame_matches = td_test_verdicts(query->source, TD_UNIT_FRAME, &(struct td_clause){.regex = regex});

    for (size_t i = 0; i < finder.flat.rows.count && visited.count < limit; i++)
        if (follow(&finder, i))
            td_path_visit_once(&visited, &finder.path, visit, context);
    td_map_fini(&visited);
    td_result_fini(&finder.flat);
    free(finder.frame_matches);
    td_vec_free(&finder.path);
    td_vec_free(&finder.nodes);
    td_text_fini(&finder.label);
    return true;
}
