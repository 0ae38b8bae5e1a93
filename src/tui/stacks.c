/* tui/stacks.c: the stack tree pane. */
#include "query/lacks.h"
#include "tui/app.h"

enum { SHARE_WIDTH = 6, VALUE_WIDTH = 11, COUNT_WIDTH = 10, MOST_REVEALED = 50 };

static const struct td_schema *schema_of(const struct td_app *app)
{
    return &td_schemas[app->view.tree->table];
}

static const struct td_column *stack_column(const struct td_app *app)
{
    return td_schema_column(schema_of(app), app->view.tree->stack);
}

static uint32_t node_of(const struct td_app *app, struct td_line line)
{
    return app->tree.nodes.items[line.branch->id].first_child + (uint32_t)line.position;
}

static bool build_tree(struct td_app *app, struct td_error *err)
{
    const struct td_query query = td_app_query(app, schema_of(app));
    const struct td_tree_options options = {stack_column(app), td_schema_column(query.schema, app->view.tree->weight),
                                            app->view.inverted, NULL};
    td_tree_fini(&app->tree);
    return (query.schema->id != TD_PATH || td_app_need_path(app, err)) &&
           td_tree_build(&app->tree, &query, &options, err);
}

static bool open_branch(struct td_app *app, struct td_branch *branch, struct td_error *err)
{
    if (branch->parent)
        branch->id = node_of(app, (struct td_line){branch->parent, branch->position});
    else if (!build_tree(app, err))
        return false;
    td_tree_open(&app->tree, branch->id);
    branch->count =
        td_lack_of(app->trace, schema_of(app), stack_column(app)) ? 0 : app->tree.nodes.items[branch->id].child_count;
    return true;
}

static uint64_t key_of(const struct td_app *app, struct td_line line)
{
    return td_value_key(app->source, TD_UNIT_FRAME, app->tree.nodes.items[node_of(app, line)].frame);
}

static bool can_open(const struct td_app *app, struct td_line line)
{
    return app->tree.nodes.items[node_of(app, line)].has_children;
}

static void add_text(const struct td_app *app, struct td_line line, struct td_text *text)
{
    td_text_add_clean(text, td_tree_frame(&app->tree, node_of(app, line)));
}

static void put_value(const struct td_app *app, struct td_pen *pen, enum td_unit unit, int64_t value, int width)
{
    struct td_text text = {0};
    td_value_add_text(app->source, unit, value, &text);
    if (width)
        td_put_cell(app, pen, TD_ROLE_VALUE, &text, -width);
    td_text_fini(&text);
}

static void draw(struct td_app *app, struct td_box box)
{
    struct td_line *lines = td_alloc((size_t)box.height, sizeof *lines);
    size_t count = td_outline_window(td_app_outline(app), app->pane_lines = box.height - 1, lines);
    int self_width = box.width >= 70 ? VALUE_WIDTH : 0, count_width = box.width >= 100 ? COUNT_WIDTH : 0;
    size_t skipped = td_skipped_depth(lines, count, box.width - SHARE_WIDTH - VALUE_WIDTH - self_width - count_width);
    struct td_pen pen = td_pen_at(box, 0);
    struct td_text text = {0};

    td_text_printf(&text, " %*s%*s%*s%*s   FRAME, %s", SHARE_WIDTH, "SHARE", VALUE_WIDTH, "TOTAL", self_width,
                   self_width ? "SELF" : "", count_width, count_width ? "COUNT" : "",
                   app->view.inverted ? "then its callers" : "then its callees");
    td_put_cell(app, &pen, TD_ROLE_HEADING, &text, box.width);
    for (size_t i = 0; i < count; i++) {
        const struct td_tree_node *sums = &app->tree.nodes.items[node_of(app, lines[i])];
        pen = td_start_line(app, box, (int)i + 1, lines[i]);
        put_value(app, &pen, TD_UNIT_SHARE, td_share(sums->total, app->tree.nodes.items[0].total), SHARE_WIDTH);
        put_value(app, &pen, app->tree.unit, sums->total, VALUE_WIDTH);
        put_value(app, &pen, app->tree.unit, sums->self ? sums->self : TD_NULL, self_width);
        put_value(app, &pen, TD_UNIT_COUNT, sums->count, count_width);
        td_pen_put(&pen, TD_ROLE_TEXT, " ");
        add_text(app, lines[i], &text);
        td_put_tree_label(app, &pen, lines[i], skipped,
                          app->source->names.frames[sums->frame].in_kernel ? TD_ROLE_KERNEL : TD_ROLE_TEXT, &text);
    }
    if (!count)
        td_put_emptiness(app, td_box_below(box, 1), schema_of(app), stack_column(app));
    td_text_fini(&text);
    free(lines);
}

/* The rows with the heaviest of the stacks that pass through this frame. */
static void subject_of(struct td_app *app, struct td_line line, struct td_subject *subject)
{
    const struct td_match match = {{.column = stack_column(app)},
                                   td_value_of_text(app->tree.nodes.items[node_of(app, line)].heaviest_stack)};
    struct td_query query = td_app_query(app, schema_of(app));
    query.matches = &match;
    query.match_count = 1;
    td_subject_of_query(app, &query, subject);
}

static void enter(struct td_app *app, struct td_line line)
{
    if (can_open(app, line)) {
        td_action_find("right")->run(app, TD_RIGHT);
        return;
    }
    struct td_subject subject = td_subject_here(app);
    if (subject.wait != TD_NONE)
        td_subject_of_row(app, &td_schemas[TD_SWITCHES], subject.wait, &subject);
    td_explain(app, &subject);
}

static void reveal(struct td_app *app, struct td_regex *regex)
{
    if (app->tree.nodes.count)
        td_tree_find(&app->tree, regex, MOST_REVEALED, td_outline_reveal, &app->view.outlines[TD_FOCUS_STACKS]);
}

static void add_title(const struct td_app *app, struct td_text *text)
{
    td_text_add(text, app->view.tree->name);
}

const struct td_pane td_stacks_pane = {
    "Stacks",   {open_branch, key_of, can_open, add_text},
    add_title,  draw,
    subject_of, enter,
    reveal,     "{right} open  {open-hot-path} hot path  {invert} invert  {choose} other stacks  {symbols} symbols",
};

static void start_again(struct td_app *app)
{
    td_view_reset_outline(&app->view, TD_FOCUS_STACKS);
    app->stale |= 1U << TD_FOCUS_STACKS;
}

static void pick_tree(struct td_app *app, int index)
{
    app->view.tree = &td_tree_presets[index];
    start_again(app);
}

void td_stacks_choose(struct td_app *app)
{
    td_picker_open(app, "Stacks", pick_tree);
    for (int lacking = 0; lacking < 2; lacking++)
        for (size_t i = 0; i < td_tree_preset_count; i++)
            if ((td_lack_of(app->trace, &td_schemas[td_tree_presets[i].table], NULL) != NULL) == lacking)
                td_picker_add(app, td_tree_presets[i].name, lacking ? "(not in this trace)" : td_tree_presets[i].help,
                              (int)i, app->view.tree == &td_tree_presets[i]);
}

void td_stacks_invert(struct td_app *app, int unused)
{
    (void)unused;
    app->view.inverted = !app->view.inverted;
    start_again(app);
}
