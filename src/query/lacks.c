#include "query/lacks.h"

const char *td_lack_of(const struct td_trace *trace, const struct td_schema *schema, const struct td_column *column)
{
    if (schema->id == TD_PATH)
        schema = &td_schemas[TD_SWITCHES];
    if (!trace->tables[schema->id].count)
        return schema->events;
    if (schema->id != TD_SWITCHES || !column)
        return NULL;
    if (strncmp(column->name, "readi", strlen("readi")) == 0 && !td_trace_has(trace, TD_HAS_WAKES))
        return "wake events";
    if (column->unit == TD_UNIT_STACK && !td_trace_has(trace, TD_HAS_WAIT_STACKS))
        return "stacks for its context switches";
    return NULL;
}

const char *td_lack_remedy(const struct td_trace *trace)
{
    return td_trace_text(trace, trace->facts.recipe);
}
