/* cli/stacks.c: the stacks command. */
#include "cli/commands.h"
#include "query/tree.h"

enum { MAX_INDENT = 100 };

struct walk {
    struct td_session *session;
    struct td_tree tree;
    struct td_result rows;
    struct td_text line;
    TD_VEC(size_t) path_ends; /* of the folded line, at each depth */
    size_t printed;
};

static void add_row(void *context, uint32_t node, size_t depth)
{
    struct walk *walk = context;
    const struct td_tree_sums *sums = &walk->tree.sums.items[node];
    uint32_t frame = walk->tree.trie.nodes.items[node].frame;
    td_result_add_row(&walk->rows,
                      (const int64_t[]){(int64_t)depth, frame ? frame : TD_NULL, sums->total, sums->self,
                                        td_share(sums->total, walk->tree.sums.items[0].total), sums->count});
}

static void print_cell(struct walk *walk, enum td_unit unit, int64_t value, int width)
{
    td_text_truncate(&walk->line, 0);
    td_value_add_text(&walk->session->source, unit, value, &walk->line);
    printf("%*s  ", width, td_text_get(&walk->line));
}

static void print_line(void *context, uint32_t node, size_t depth)
{
    struct walk *walk = context;
    const struct td_tree_sums *sums = &walk->tree.sums.items[node];
    if (walk->printed++ >= walk->session->arguments->limit)
        return;
    print_cell(walk, TD_UNIT_SHARE, td_share(sums->total, walk->tree.sums.items[0].total), 6);
    print_cell(walk, walk->tree.unit, sums->total, 12);
    print_cell(walk, walk->tree.unit, sums->self ? sums->self : TD_NULL, 12);
    print_cell(walk, TD_UNIT_COUNT, sums->count, 9);
    td_text_truncate(&walk->line, 0);
    td_text_add_clean(&walk->line, td_tree_frame(&walk->tree, &walk->session->source, node));
    printf("%*s%s\n", (int)TD_MIN(depth, MAX_INDENT), "", td_text_get(&walk->line));
}

/* One line for each stack, its frames divided by semicolons, as flame graph tools read it. */
static void print_folded(void *context, uint32_t node, size_t depth)
{
    struct walk *walk = context;
    int64_t own = walk->tree.sums.items[node].total;
    for (size_t i = 0; i < td_tree_child_count(&walk->tree, node); i++)
        own -= walk->tree.sums.items[td_tree_child(&walk->tree, node, i)].total;

    walk->path_ends.count = depth;
    td_text_truncate(&walk->line, depth ? td_vec_last(&walk->path_ends) : 0);
    td_text_add(&walk->line, depth ? ";" : "");
    size_t start = walk->line.length;
    td_text_add_clean(&walk->line, td_tree_frame(&walk->tree, &walk->session->source, node));
    for (char *inner = walk->line.bytes + start; (inner = strchr(inner, ';')) != NULL;)
        *inner = ':';
    td_vec_push(&walk->path_ends, walk->line.length);
    if (own > 0 && walk->printed++ < walk->session->arguments->limit)
        printf("%s %lld\n", walk->line.bytes, (long long)own);
}

static void print_tree(struct walk *walk)
{
    const struct td_arguments *arguments = walk->session->arguments;
    if (arguments->format == TD_FORMAT_TEXT) {
        printf("%6s  %12s  %12s  %9s  frame\n", "share", "total", "self", "count");
        td_tree_walk(&walk->tree, print_line, walk);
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
    bool ok = td_session_open(session, err) && td_session_prepare_path(session, schema, err);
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
    td_vec_free(&walk.path_ends);
    return ok;
}
