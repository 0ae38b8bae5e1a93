/* tui/stacks.c: the stack tree pane. */
#include "tui/app.h"

enum { MOST_REVEALED = 50 };

static uint32_t node_of(const struct td_app *app, struct td_line line)
{
    return app->tree.nodes.items[line.branch->id].first_child + (uint32_t)line.position;
}

static bool open_branch(struct td_app *app, struct td_branch *branch, struct td_error *err)
{
    if (branch->parent)
        branch->id = node_of(app, (struct td_line){branch->parent, branch->position});
    else if (!td_frames_need_tree(app, err))
        return false;
    td_tree_open(&app->tree, branch->id);
    branch->count = td_frames_are_there(app) ? app->tree.nodes.items[branch->id].child_count : 0;
    return true;
}

static uint64_t key_of(const struct td_app *app, struct td_line line)
{
    return td_shape_key(&app->tree.shape, app->tree.nodes.items[node_of(app, line)].frame);
}

static bool can_open(const struct td_app *app, struct td_line line)
{
    return app->tree.nodes.items[node_of(app, line)].has_children;
}

static void draw(struct td_app *app, struct td_box box)
{
    struct td_line *lines = td_alloc((size_t)box.height, sizeof *lines);
    size_t count = td_outline_window(td_app_outline(app), app->pane_lines = box.height - 1, lines);
    struct td_pen pen = td_pen_at(box, 0);
    size_t skipped = td_skipped_depth(lines, count, box.width - td_frames_put_headings(app, &pen, box.width, true));
    struct td_text text = {0};

    td_pen_put(&pen, TD_ROLE_HEADING, app->view.inverted ? "   FRAME, then its callers" : "   FRAME, then its callees");
    td_pen_pad(&pen, TD_ROLE_HEADING, pen.end_x);
    for (size_t i = 0; i < count; i++) {
        const struct td_tree_node *sums = &app->tree.nodes.items[node_of(app, lines[i])];
        pen = td_start_line(app, box, (int)i + 1, lines[i]);
        td_frames_put_amounts(app, &pen, box.width, sums, true);
        td_frames_add_text(app, lines[i], &text);
        td_put_tree_label(app, &pen, lines[i], skipped,
                          td_shape_frame(&app->tree.shape, sums->frame)->in_kernel ? TD_ROLE_KERNEL : TD_ROLE_TEXT,
                          &text);
    }
    if (!count)
        td_put_emptiness(app, td_box_below(box, 1), td_view_schema(&app->view), td_frames_column(app));
    td_text_fini(&text);
    free(lines);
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
    if (!(app->stale & TD_STALE_TREE))
        td_tree_find(&app->tree, regex, MOST_REVEALED, td_outline_reveal, &app->view.outlines[TD_FOCUS_STACKS]);
}

const struct td_pane td_stacks_pane = {
    "Stacks",
    {open_branch, key_of, can_open, td_frames_add_text},
    td_frames_add_title,
    draw,
    td_frames_subject,
    enter,
    reveal,
    "{right} open  {open-hot-path} hot path  {invert} invert  {focus} focus  {calls} callers  {choose} other stacks",
    "  SHARE, TOTAL     The weight of the stacks that have this frame\n  SELF             That of those that end in "
    "it\n"
    "  COUNT            The rows, such as samples or waits\n  <                Further out than there is room to "
    "indent\n",
    .node = node_of,
};
