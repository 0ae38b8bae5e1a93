/* cli/stacks.c: the stacks command. */
#include "cli/commands.h"
#include "query/tree.h"

enum { MAX_INDENT = 100, FLUSH_SIZE = 1 << 16 };

struct walk {
    struct td_session *session;
    struct td_tree tree;
    struct td_result rows;
    struct td_text line, cell, out;
    struct td_tree_node last; /* whose numbers are in `line` */
    TD_VEC(size_t) path_ends; /* of the folded line, at each depth */
    size_t printed;
};

static bool add_row(void *context, uint32_t node, size_t depth)
{
    struct walk *walk = context;
    const struct td_tree_node *sums = &walk->tree.nodes.items[node];
    td_result_add_row(&walk->rows,
                      (const int64_t[]){(int64_t)depth, td_value_of_text(sums->frame), sums->total, sums->self,
                                        td_share(sums->total, walk->tree.nodes.items[0].total), sums->count});
    return walk->rows.rows.count < walk->session->arguments->limit;
}

static void add_cell(struct walk *walk, enum td_unit unit, int64_t value, size_t width)
{
    td_text_truncate(&walk->cell, 0);
    td_value_add_text(&walk->session->source, unit, value, &walk->cell);
    td_text_repeat(&walk->line, " ", width - TD_MIN(walk->cell.length, width));
    td_text_add(&walk->line, td_text_get(&walk->cell));
    td_text_add(&walk->line, "  ");
}

/* Down a deep stack, most lines have the numbers of the one before. */
static bool print_line(void *context, uint32_t node, size_t depth)
{
    struct walk *walk = context;
    const struct td_tree_node *sums = &walk->tree.nodes.items[node];
    if (walk->printed++ >= walk->session->arguments->limit)
        return false;
    if (sums->total != walk->last.total || sums->self != walk->last.self || sums->count != walk->last.count) {
        td_text_truncate(&walk->line, 0);
        add_cell(walk, TD_UNIT_SHARE, td_share(sums->total, walk->tree.nodes.items[0].total), 6);
        add_cell(walk, walk->tree.unit, sums->total, 12);
        add_cell(walk, walk->tree.unit, sums->self ? sums->self : TD_NULL, 12);
        add_cell(walk, TD_UNIT_COUNT, sums->count, 9);
        walk->last = *sums;
    }
    td_text_append(&walk->out, walk->line.bytes, walk->line.length);
    td_text_repeat(&walk->out, " ", TD_MIN(depth, MAX_INDENT));
    td_text_add_clean(&walk->out, td_tree_frame(&walk->tree, node));
    td_text_add(&walk->out, "\n");
    if (walk->out.length >= FLUSH_SIZE)
        td_flush_text(&walk->out);
    return !ferror(stdout);
}

/* One line for each stack, its frames divided by semicolons, as flame graph tools read it. */
static bool print_folded(void *context, uint32_t node, size_t depth)
{
    struct walk *walk = context;
    int64_t own = walk->tree.nodes.items[node].total;
    for (size_t i = 0; i < walk->tree.nodes.items[node].child_count; i++)
        own -= walk->tree.nodes.items[walk->tree.nodes.items[node].first_child + i].total;

    walk->path_ends.count = depth;
    td_text_truncate(&walk->line, depth ? td_vec_last(&walk->path_ends) : 0);
    td_text_add(&walk->line, depth ? ";" : "");
    size_t start = walk->line.length;
    td_text_add_clean(&walk->line, td_tree_frame(&walk->tree, node));
    for (char *inner = walk->line.bytes + start; (inner = strchr(inner, ';')) != NULL;)
        *inner = ':';
    td_vec_push(&walk->path_ends, walk->line.length);
    if (own > 0 && walk->printed++ < walk->session->arguments->limit)
        printf("%s %lld\n", walk->line.bytes, (long long)own);
    return walk->printed < walk->session->arguments->limit && !ferror(stdout);
}

static void print_tree(struct walk *walk)
{
    const struct td_arguments *arguments = walk->session->arguments;
    if (arguments->format == TD_FORMAT_TEXT) {
        printf("%6s  %12s  %12s  %9s  frame\n", "share", "total", "self", "count");
        td_tree_walk(&walk->tree, print_line, walk);
        td_flush_text(&walk->out);
    } else if (arguments->format == TD_FORMAT_FOLDED) {
        td_tree_walk(&walk->tree, print_folded, walk);
    } else {
        td_result_add_column(&walk->rows, "depth", TD_UNIT_ID);
        td_result_add_column(&walk->rows, "frame", TD_UNIT_FRAME);
        td_result_add_column(&walk->rows, "total", walk->tree.unit);
        td_result_add_column(&walk->rows, "self", walk->tree.unit);
        td_result_add_column(&walk->rows, "share", TD_UNIT_SHARE);
        td_result_add_column(&walk->rows, "count", TD_UNIT_COUNT);
        td_tree_walk(&walk->tree, add_row, walk);
        td_print_result(&walk->rows, arguments->format, arguments->limit);
    }
}

static bool read_options(const struct td_arguments *arguments, const struct td_schema *schema,
                         struct td_tree_options *options, struct td_error *err)
{
    const char *const *values = arguments->values;
    struct td_item stack, weight;
    size_t error_at;
    if (!schema->weight)
        return td_fail(err, TD_ERR_USAGE, "%s has no stacks", schema->name);
    if (!td_item_parse(schema, values[TD_OPTION_STACK] ? values[TD_OPTION_STACK] : "stack", &stack, err) ||
        !td_item_parse(schema, values[TD_OPTION_WEIGHT] ? values[TD_OPTION_WEIGHT] : schema->weight, &weight, err))
        return false;
    if (stack.total != TD_TOTAL_NONE || stack.key.column->unit != TD_UNIT_STACK)
        return td_fail(err, TD_ERR_USAGE, "--stack %s: that is not a stack", stack.name);
    if (weight.total != TD_TOTAL_COUNT &&
        (weight.total > TD_TOTAL_SUM || !td_total_fits(TD_TOTAL_SUM, weight.key.column)))
        return td_fail(err, TD_ERR_USAGE, "--weight %s: that cannot be added up", weight.name);

    *options = (struct td_tree_options){stack.key.column, weight.key.column, values[TD_OPTION_INVERT] != NULL, NULL};
    if (values[TD_OPTION_FOCUS])
        options->focus = td_regex_new(values[TD_OPTION_FOCUS], false, &error_at, err);
    return !values[TD_OPTION_FOCUS] || options->focus || td_context(err, "--focus, at character %zu", error_at + 1);
}

bool td_run_stacks(struct td_session *session, struct td_error *err)
{
    const struct td_trace *trace = &session->source.trace;
    const struct td_schema *schema;
    struct td_tree_options options;
    if (!td_find_table(session->arguments->operands.items[0], &schema, err) ||
        !td_session_check_filter(session, schema, err) || !read_options(session->arguments, schema, &options, err))
        return false;

    struct walk walk = {.session = session, .rows.source = &session->source};
    bool ok = td_session_open_for(session, schema, err) && td_session_prepare_path(session, schema, err);
    struct td_query query = td_session_query(session, schema);
    query.one_event = true;
    ok = ok && td_tree_build(&walk.tree, &query, &options, err);
    if (ok) {
        print_tree(&walk);
        td_session_explain_lack(session, schema, options.stack);
        if (td_query_takes_main_event(&query))
            td_warn("These are the samples of %s. --where event~NAME chooses another event.",
                    td_trace_text(trace, trace->facts.main_event));
    }
    td_regex_free(options.focus);
    td_tree_fini(&walk.tree);
    td_result_fini(&walk.rows);
    td_text_fini(&walk.line);
    td_text_fini(&walk.cell);
    td_text_fini(&walk.out);
    td_vec_free(&walk.path_ends);
    return ok;
}
