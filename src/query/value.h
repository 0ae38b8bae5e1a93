/* query/value.h: what a value means. Every value is an int64_t, TD_NULL if unknown, and its unit says how to read it.
 */
#ifndef TD_QUERY_VALUE_H
#define TD_QUERY_VALUE_H

#include "query/source.h"

enum { TD_DECIMAL_ONE = 1000000, TD_SHARE_PER_PERCENT = TD_DECIMAL_ONE };

/* How many values a unit of text has. They are the numbers below that. */
size_t td_value_count(const struct td_source *source, enum td_unit unit);
/* The text of a value, as the trace has it. For a stack, that of its leaf. */
const char *td_value_string(const struct td_source *source, enum td_unit unit, int64_t value);
/* Stands for a value even after the names have been made anew. */
uint64_t td_value_key(const struct td_source *source, enum td_unit unit, int64_t value);
/* Appends the value as people read it, safe for a terminal. Nothing for TD_NULL. */
void td_value_add_text(const struct td_source *source, enum td_unit unit, int64_t value, struct td_text *text);
/* Appends a number as programs read it. */
void td_value_add_number(enum td_unit unit, int64_t value, struct td_text *text);
/* Whether a value of TD_UNIT_MIXED is a number. */
bool td_value_is_number(const char *text, double *number);
/* Sorts `ids` by their `values`, stably, with unknown ones last. Overwrites `values`. */
void td_value_sort(const struct td_source *source, enum td_unit unit, bool descending, int64_t *values, uint32_t *ids,
                   size_t count);

/* The bits to turn over in a number, so that it sorts as an unsigned one. */
static inline uint64_t td_value_flip(enum td_unit unit, bool descending)
{
    return (unit == TD_UNIT_ADDRESS ? 0 : UINT64_C(1) << 63) ^ (descending ? UINT64_MAX : 0);
}

static inline int64_t td_value_of_id(uint32_t id)
{
    return id == TD_NONE ? TD_NULL : id;
}

/* For any unit of text, stacks included. */
static inline int64_t td_value_of_text(uint32_t id)
{
    return id ? id : TD_NULL;
}

/* The value of `text` as a TD_UNIT_LABEL; TD_NULL if it is NULL or empty. */
int64_t td_label(struct td_source *source, const char *text);
/* `part` as a share of `whole`, or TD_NULL. */
int64_t td_share(int64_t part, int64_t whole);

#endif
