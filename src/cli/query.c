/* cli/query.c: the query and diff commands. */
#include "cli/commands.h"
#include "query/diff.h"
#include "query/histogram.h"
#include "query/preset.h"

static bool read_list(const struct td_schema *schema, const char *text, struct td_items *items, struct td_error *err)
{
    if (text)
        items->count = 0;
    return !text || td_items_parse(schema, text, items, err);
}

static bool choose_columns(const struct td_session *session, const struct td_schema *schema, struct td_spec *spec,
                           struct td_error *err)
{
    if (spec->columns.count)
        return true;
    if (spec->groups.count || session->arguments->command == TD_COMMAND_DIFF)
        return td_items_parse(schema, "count", &spec->columns, err);
    if (session->arguments->format == TD_FORMAT_TEXT)
        return td_items_parse(schema, schema->shown, &spec->columns, err);
    for (size_t i = 0; i < schema->column_count; i++)
        td_items_add(&spec->columns, td_item_of(&schema->columns[i], TD_TOTAL_NONE));
    return true;
}

static bool needs_total(const struct td_item *item, struct td_error *err)
{
    return td_fail(err, TD_ERR_USAGE, "%s has many values in a group: add it to --group, or take a total such as %s:%s",
                   item->name, td_total_fits(TD_TOTAL_MAX, item->key.column) ? "max" : "distinct", item->name);
}

/* Drops the columns that repeat a group, and lets the order name a column by its one total. */
static bool check_groups(struct td_spec *spec, struct td_error *err)
{
    struct td_item *order = &spec->order.item;
    bool order_is_loose = td_item_is_set(order) && order->total == TD_TOTAL_NONE &&
                          td_items_find(&spec->groups, order) == spec->groups.count;
    size_t kept = 0;

    for (size_t i = 0; i < spec->groups.count; i++)
        if (!td_item_can_group(&spec->groups.items[i], err))
            return td_context(err, "--group");
    for (size_t i = 0; i < spec->columns.count; i++) {
        const struct td_item item = spec->columns.items[i];
        if (item.total == TD_TOTAL_NONE && td_items_find(&spec->groups, &item) == spec->groups.count)
            return needs_total(&item, err);
        if (item.total != TD_TOTAL_NONE)
            spec->columns.items[kept++] = item;
        if (order_is_loose && item.key.column == order->key.column) {
            *order = item;
            order_is_loose = false;
        }
    }
    spec->columns.count = kept;
    return !order_is_loose || needs_total(order, err);
}

static bool read_spec(const struct td_session *session, const struct td_schema *schema, struct td_spec *spec,
                      struct td_error *err)
{
    const char *const *values = session->arguments->values;
    if (!read_list(schema, values[TD_OPTION_GROUP], &spec->groups, err) ||
        !read_list(schema, values[TD_OPTION_COLUMNS], &spec->columns, err) ||
        (values[TD_OPTION_SORT] && !td_order_parse(schema, values[TD_OPTION_SORT], &spec->order, err)) ||
        !choose_columns(session, schema, spec, err))
        return false;
    if (td_spec_groups(spec))
        return check_groups(spec, err);
    return spec->order.item.total == TD_TOTAL_NONE ||
           td_fail(err, TD_ERR_USAGE, "--sort %s needs --group", spec->order.item.name);
}

static bool read_histogram(const struct td_arguments *arguments, const struct td_schema *schema,
                           const struct td_column **column, struct td_error *err)
{
    const char *const *values = arguments->values, *name = values[TD_OPTION_HISTOGRAM];
    *column = name ? td_schema_column(schema, name) : NULL;
    if (name && (values[TD_OPTION_GROUP] || values[TD_OPTION_COLUMNS] || values[TD_OPTION_SORT]))
        return td_fail(err, TD_ERR_USAGE, "--histogram has its own groups, columns and order");
    return !name || (*column && (*column)->unit == TD_UNIT_DURATION) ||
           td_fail(err, TD_ERR_USAGE, "--histogram %s: %s has no such duration", name, schema->name);
}

static bool answer(struct td_session *session, const struct td_query *query, const struct td_spec *spec,
                   struct td_result *result, struct td_error *err)
{
    struct td_query old;
    if (td_session_old_query(session, query, &old))
        return td_spec_groups(spec) ? td_diff(result, &old, query, spec, err)
                                    : td_fail(err, TD_ERR_USAGE, "diff compares totals, such as count or sum:COL");
    if (td_spec_groups(spec))
        return td_result_of_groups(result, query, spec, err);
    return td_result_of_rows(result, query, &spec->columns,
                             td_listing_new(query, &spec->order, session->arguments->limit, err), err);
}

bool td_run_query(struct td_session *session, struct td_error *err)
{
    const struct td_arguments *arguments = session->arguments;
    const char *name = arguments->operands.items[0], *old = arguments->values[TD_OPTION_OLD];
    const struct td_preset *preset = td_preset_find(name);
    const struct td_schema *schema = preset ? &td_schemas[preset->table] : NULL;
    const struct td_column *histogram;
    struct td_spec spec = {0};
    struct td_result result = {0};

    if (preset)
        td_preset_spec(preset, &spec, &(struct td_order){0});
    td_spec_keep_totals(&spec);
    if (old && strcmp(old, arguments->traces.items[0]) != 0)
        td_diff_drop_ids(&spec.groups);
    spec.order = arguments->command == TD_COMMAND_DIFF ? (struct td_order){0} : spec.order;
    if ((!preset && !td_find_table(name, &schema, err)) || !read_histogram(arguments, schema, &histogram, err) ||
        !read_spec(session, schema, &spec, err) || !td_session_check_filter(session, schema, err) ||
        !td_session_open_for(session, schema, err) || !td_session_prepare_path(session, schema, err))
        return false;

    struct td_query query = td_session_query(session, schema);
    query.without_idle = query.one_event = preset != NULL;
    bool ok = histogram ? td_histogram(&result, &query, histogram, err) : answer(session, &query, &spec, &result, err);
    if (ok) {
        td_print_result(&result, arguments->format, arguments->limit);
        td_session_explain_lack(session, schema, NULL);
        if (histogram && query.selection)
            td_warn("These are whole durations, also of the rows that the range cuts.");
    }
    td_result_fini(&result);
    return ok;
}
