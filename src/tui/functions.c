/* tui/functions.c: the pane that lists all functions; or one, between its callers and its callees. */
#include "tui/app.h"

static uint32_t frame_of(const struct td_app *app, struct td_line line)
{
    return app->functions.items[line.position].frame;
}

/* The frame that the view asks about, or 0 if these stacks do not have it. */
static uint32_t find_frame(const struct td_app *app)
{
    for (uint32_t frame = 1; app->view.function && frame < app->tree.shape.frame_count; frame++)
        if (td_shape_key(&app->tree.shape, frame) == app->view.function)
            return frame;
    return 0;
}

static bool open_branch(struct td_app *app, struct td_branch *branch, struct td_error *err)
{
    td_functions *functions = &app->functions;
    if (!td_frames_need_tree(app, err))
        return false;
    uint32_t frame = find_frame(app);
    functions->count = 0;
    app->caller_count = frame ? td_functions_add(functions, &app->tree, TD_CALLERS, frame, false) : 0;
    if (frame && td_functions_add(functions, &app->tree, TD_ITSELF, frame, false)) {
        td_functions_add(functions, &app->tree, TD_CALLEES, frame, false);
    } else {
        app->view.function = 0;
        td_functions_add(functions, &app->tree, TD_ALL_FUNCTIONS, 0, !app->view.by_total);
    }
    branch->count = td_frames_are_there(app) ? functions->count : 0;
    return true;
}

static enum td_relation relation_of(const struct td_app *app, size_t position)
{
    return !app->view.function             ? TD_ALL_FUNCTIONS
           : position < app->caller_count  ? TD_CALLERS
           : position == app->caller_count ? TD_ITSELF
                                           : TD_CALLEES;
}

/* One that recurs is its own caller and callee too. */
static uint64_t key_of(const struct td_app *app, struct td_line line)
{
    return td_shape_key(&app->tree.shape, frame_of(app, line)) + relation_of(app, line.position);
}

static void draw_line(struct td_app *app, struct td_pen pen, int width, struct td_line line)
{
    const struct td_function *function = &app->functions.items[line.position];
    const char *const marks[] = {"", td_glyph(app, "┌ caller  ", ", caller  "), "",
                                 td_glyph(app, "└ callee  ", "` callee  ")};
    enum td_relation relation = relation_of(app, line.position);
    struct td_text text = {0};
    td_frames_put_amounts(app, &pen, width,
                          &(struct td_tree_node){function->total, function->self, .old = function->old}, false);
    td_pen_put(&pen, TD_ROLE_FAINT, " ");
    td_pen_put(&pen, TD_ROLE_FAINT, marks[relation]);
    td_frames_add_text(app, line, &text);
    td_put_name(app, &pen,
                relation == TD_ITSELF                                          ? TD_ROLE_TITLE
                : td_shape_frame(&app->tree.shape, function->frame)->in_kernel ? TD_ROLE_KERNEL
                                                                               : TD_ROLE_TEXT,
                &text, pen.end_x - pen.x);
    td_text_fini(&text);
}

void td_functions_sort(struct td_app *app, int by_total)
{
    app->view.by_total = by_total;
    td_view_reset_outline(&app->view, TD_FOCUS_FUNCTIONS);
    app->stale |= 1U << TD_FOCUS_FUNCTIONS;
}

static void draw(struct td_app *app, struct td_box box)
{
    struct td_line *lines = td_alloc((size_t)box.height, sizeof *lines);
    size_t count = td_outline_window(td_app_outline(app), app->pane_lines = box.height - 1, lines);
    struct td_pen pen = td_pen_at(box, 0);
    td_frames_put_headings(app, &pen, box.width, false);
    if (!app->view.function)
        td_add_hotspot(app, 0, pen, td_functions_sort, !app->view.by_total);
    td_pen_put(&pen, TD_ROLE_HEADING, app->view.function ? "  FUNCTION, its callers and callees" : "  FUNCTION");
    td_pen_pad(&pen, TD_ROLE_HEADING, pen.end_x);
    for (size_t i = 0; i < count; i++)
        draw_line(app, td_start_line(app, box, (int)i + 1, lines[i]), box.width, lines[i]);
    if (!count)
        td_put_emptiness(app, td_box_below(box, 1), td_view_schema(&app->view), td_frames_column(app));
    free(lines);
}

void td_functions_show_calls(struct td_app *app, int unused)
{
    struct td_view *view = &app->view;
    uint32_t frame = td_frame_here(app);
    unsigned stale = app->stale;
    (void)unused;
    if (!frame) {
        td_app_say(app, "There is no frame under the cursor.");
        return;
    }
    td_remember_view(app);
    app->stale = stale | 1U << TD_FOCUS_FUNCTIONS;
    view->pane = TD_FOCUS_FUNCTIONS;
    view->function = td_shape_key(&app->tree.shape, frame);
    td_view_reset_outline(view, TD_FOCUS_FUNCTIONS);
    td_vec_push(&view->outlines[TD_FOCUS_FUNCTIONS].cursor, view->function + TD_ITSELF);
    view->outlines[TD_FOCUS_FUNCTIONS].cursor_row = app->pane_lines / 2;
}

static void enter(struct td_app *app, struct td_line line)
{
    if (relation_of(app, line.position) == TD_ITSELF)
        td_app_say(app, "Go up to a caller or down to a callee, and press {enter}. {clear} lists all functions.");
    else
        td_functions_show_calls(app, 0);
}

/* Left and Right walk to the heaviest caller and callee. */
static void move(struct td_app *app, enum td_motion motion)
{
    struct td_outline *outline = td_app_outline(app);
    size_t here = outline->cursor.position, target = relation_of(app, here) != TD_ITSELF ? here
                                                     : motion == TD_LEFT                 ? 0
                                                                                         : here + 1;
    if (motion != TD_LEFT && motion != TD_RIGHT) {
        td_outline_move(outline, td_motion_lines(motion, app->pane_lines));
    } else if (target < app->functions.count && relation_of(app, target) != TD_ITSELF &&
               (app->view.function || motion == TD_RIGHT)) {
        td_outline_move(outline, (ptrdiff_t)target - (ptrdiff_t)here);
        td_functions_show_calls(app, 0);
    }
}

static void subject_of(struct td_app *app, struct td_line line, struct td_subject *subject)
{
    struct td_query query = td_app_query(app, td_view_schema(&app->view));
    struct td_scope scope = query.scope ? *query.scope : (struct td_scope){.match_count = 0};
    struct td_text clause = {0};
    struct td_error err;
    size_t error_at;
    scope.filter = (struct td_filter){0};
    td_text_printf(&clause, "%s=%s", td_frames_column(app)->name, td_shape_text(&app->tree.shape, frame_of(app, line)));
    query.scope = &scope;
    if (td_filter_add(&scope.filter, clause.bytes, false, &error_at, &err))
        td_subject_of_query(app, &query, subject);
    td_filter_fini(&scope.filter);
    td_text_fini(&clause);
}

const struct td_pane td_functions_pane = {
    "Functions",
    {open_branch, key_of, td_line_stays_shut, td_frames_add_text},
    td_frames_add_title,
    draw,
    subject_of,
    enter,
    NULL,
    "{enter} its callers and callees  {left} {right} walk  {sort} self or total  {choose} other stacks",
    "  SHARE, TOTAL     The weight of the stacks that have this frame\n  SELF             That of those that end in "
    "it\n"
    "  A stack counts once, however often it has a function. Of a caller or callee, only that call counts.\n",
    move,
    .frame = frame_of,
};
