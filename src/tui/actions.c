#include "tui/app.h"

#include <strings.h>

#define IN(focus) (1U << TD_FOCUS_##focus)
#define TREES (IN(HANGS) | IN(TABLE) | IN(STACKS))
#define PANES (TREES | IN(CHAIN))
#define MAIN (PANES | IN(TIMELINE))
#define ALL (MAIN | IN(PAGE) | IN(EDITOR))

ptrdiff_t td_motion_lines(enum td_motion motion, int page)
{
    const ptrdiff_t lines[] = {-1, 1, 0, 0, -TD_MAX(page - 1, 1), TD_MAX(page - 1, 1), -PTRDIFF_MAX, PTRDIFF_MAX};
    return lines[motion];
}

static bool descend(struct td_app *app)
{
    struct td_error err;
    bool moved;
    return td_app_check(app, td_outline_descend(td_app_outline(app), &moved, &err), &err) && moved;
}

static void move(struct td_app *app, int argument)
{
    enum td_motion motion = (enum td_motion)argument;
    enum td_focus focus = td_app_focus(app);
    if (focus == TD_FOCUS_TIMELINE)
        td_timeline_move(app, motion);
    else if (focus == TD_FOCUS_PAGE)
        app->overlay.page.first_row += TD_CLAMP(td_motion_lines(motion, app->screen.height - 2), -INT32_MAX, INT32_MAX);
    else if (focus == TD_FOCUS_EDITOR)
        td_editor_move(app, td_motion_lines(motion, app->pane_lines));
    else if (motion == TD_LEFT)
        td_outline_fold(td_app_outline(app));
    else if (motion == TD_RIGHT)
        descend(app);
    else
        td_outline_move(td_app_outline(app), td_motion_lines(motion, app->pane_lines));
}

static void open_hot_path(struct td_app *app, int unused)
{
    (void)unused;
    while (descend(app)) {
    }
}

static void fold_all(struct td_app *app, int unused)
{
    (void)unused;
    app->view.outlines[app->view.pane].open.count = 0;
    app->stale |= 1U << app->view.pane;
}

static void enter(struct td_app *app, int unused)
{
    (void)unused;
    if (app->view.on_timeline)
        td_timeline_enter(app);
    else if (td_app_outline(app)->cursor.branch)
        td_panes[app->view.pane]->enter(app, td_app_outline(app)->cursor);
}

static void switch_focus(struct td_app *app, int unused)
{
    (void)unused;
    app->view.on_timeline = !app->view.on_timeline;
    app->view.anchor_ns = TD_NULL;
}

static void choose(struct td_app *app, int unused)
{
    (void)unused;
    if (app->view.on_timeline)
        td_plots_choose(app, 0);
    else
        (app->view.pane == TD_FOCUS_STACKS ? td_stacks_choose : td_table_choose)(app);
}

static void run_picked(struct td_app *app, int index)
{
    td_actions[index].run(app, td_actions[index].argument);
}

static void command(struct td_app *app, int unused)
{
    (void)unused;
    td_picker_open(app, "Action", run_picked);
    for (size_t i = 0; i < td_action_count; i++)
        if (td_action_works(&td_actions[i], td_app_focus(app)))
            td_picker_add(app, td_actions[i].name, td_actions[i].help, (int)i, false);
}

static void repaint(struct td_app *app, int unused)
{
    (void)unused;
    td_term_repaint();
    if (app->failure.code != TD_OK)
        app->stale = TD_STALE_ALL;
}

static void quit(struct td_app *app, int unused)
{
    (void)unused;
    app->done = true;
}

/* clang-format off */
const struct td_action td_actions[] = {
    {"enter", MAIN, enter, 0, NULL, "Go into the thing under the cursor"},
    {"why", MAIN, td_go_why, 0, "Why", "Explain this thread's time"},
    {"readier", MAIN, td_go_readier, 0, NULL, "Go to the thread that ended this wait, up to the wake"},
    {"back", MAIN, td_go_back, false, NULL, "Go back, restoring the whole view"},
    {"details", MAIN, td_page_details, 0, NULL, "Show all of this row; on a graph, its detail"},
    {"select-row", PANES, td_select_row, 0, NULL, "Select this row's time"},
    {"only-thread", MAIN, td_go_only_thread, 0, NULL, "Limit the table and the stacks to this thread, or stop that"},
    {"clear", MAIN, td_clear_one, 0, NULL, "Drop the limit to a thread or lane, or the filter, or the selection"},
    {"hangs", MAIN, td_go_pane, TD_FOCUS_HANGS, NULL, "Show the hangs"},
    {"table", MAIN, td_go_pane, TD_FOCUS_TABLE, NULL, "Show the pivot table"},
    {"stacks", MAIN, td_go_pane, TD_FOCUS_STACKS, NULL, "Show the stack tree"},
    {"chain", MAIN, td_go_pane, TD_FOCUS_CHAIN, NULL, "Show the chain of waits"},
    {"switch-focus", MAIN, switch_focus, 0, NULL, "Move between the timeline and the lower pane"},
    {"search", MAIN, td_prompt_open, TD_PROMPT_SEARCH, "Search", "Find a regex as you type, also in folded lines"},
    {"search-next", MAIN, td_search_again, 1, NULL, "Go to the next match"},
    {"search-previous", MAIN, td_search_again, -1, NULL, "Go to the previous match"},
    {"filter", MAIN, td_prompt_open, TD_PROMPT_FILTER, "Filter", "Keep only some rows: a regex, tid=42, wait>10ms, stack~lock"},
    {"choose", MAIN, choose, 0, "Tables", "Choose the table or preset, the stacks, or a graph to add"},
    {"columns", IN(TABLE), td_editor_do, TD_EDIT_OPEN, "Columns", "Edit the groups, columns and totals"},
    {"sort", IN(TABLE), td_table_sort, 0, "Sort", "Sort by a column; the same one again reverses"},
    {"scroll-left", IN(TABLE), td_table_scroll, -1, NULL, "Show the columns to the left"},
    {"scroll-right", IN(TABLE), td_table_scroll, 1, NULL, "Show the columns to the right"},
    {"invert", IN(STACKS), td_stacks_invert, 0, NULL, "Start from the leaves, or from the roots"},
    {"open-hot-path", TREES, open_hot_path, 0, NULL, "Open the heaviest path to its end"},
    {"fold-all", TREES, fold_all, 0, NULL, "Fold everything"},
    {"select", IN(TIMELINE), td_timeline_select, 0, NULL, "Start or end a selection"},
    {"zoom-in", MAIN, td_timeline_zoom, TD_ZOOM_IN, "Zoom+", "Halve the visible time"},
    {"zoom-out", MAIN, td_timeline_zoom, TD_ZOOM_OUT, "Zoom-", "Double the visible time"},
    {"zoom-all", MAIN, td_timeline_zoom, TD_ZOOM_ALL, NULL, "Show the whole trace"},
    {"zoom-selection", MAIN, td_timeline_zoom, TD_ZOOM_SELECTION, NULL, "Fill the timeline with the selection"},
    {"pan-left", MAIN, td_timeline_pan, -1, NULL, "Show earlier time"},
    {"pan-right", MAIN, td_timeline_pan, 1, NULL, "Show later time"},
    {"previous-event", IN(TIMELINE), td_timeline_step, -1, NULL, "Go to this lane's previous event"},
    {"next-event", IN(TIMELINE), td_timeline_step, 1, NULL, "Go to this lane's next event"},
    {"add-graph", IN(TIMELINE), td_plots_choose, 0, "Add", "Add one of the graphs that this trace has"},
    {"split-graph", IN(TIMELINE), td_plots_split, 0, "Split", "Give this graph a lane for each value of a column"},
    {"limit-graph", IN(TIMELINE), td_plots_limit, 0, "Process", "Limit this graph to one process"},
    {"enlarge-graph", IN(TIMELINE), td_plots_enlarge, 0, "Size", "Make this graph larger, with all its lanes; or small again"},
    {"remove-graph", IN(TIMELINE), td_plots_remove, 0, NULL, "Remove this graph"},
    {"move-graph-up", IN(TIMELINE), td_plots_move, -1, NULL, "Move this graph up"},
    {"move-graph-down", IN(TIMELINE), td_plots_move, 1, NULL, "Move this graph down"},
    {"add-item", IN(EDITOR), td_editor_do, TD_EDIT_ADD, "Add", "Add a column or a total"},
    {"remove-item", IN(EDITOR), td_editor_do, TD_EDIT_REMOVE, "Remove", "Remove this one"},
    {"toggle-group", IN(EDITOR), td_editor_do, TD_EDIT_GROUP, "Group", "Group by this column, or stop that"},
    {"next-total", IN(EDITOR), td_editor_do, TD_EDIT_TOTAL, "Total", "Take another total of this column"},
    {"move-item-up", IN(EDITOR), td_editor_do, TD_EDIT_UP, "Up", "Move this one up"},
    {"move-item-down", IN(EDITOR), td_editor_do, TD_EDIT_DOWN, "Down", "Move this one down"},
    {"done", IN(EDITOR), td_editor_do, TD_EDIT_CLOSE, "Done", "Close the editor"},
    {"up", ALL, move, TD_UP, NULL, "Move up"},
    {"down", ALL, move, TD_DOWN, NULL, "Move down"},
    {"left", MAIN, move, TD_LEFT, NULL, "Fold; on the timeline, move back in time"},
    {"right", MAIN, move, TD_RIGHT, NULL, "Open and step to the heaviest child; or move on in time"},
    {"page-up", ALL, move, TD_PAGE_UP, NULL, "Move up a page"},
    {"page-down", ALL, move, TD_PAGE_DOWN, NULL, "Move down a page"},
    {"first", ALL, move, TD_FIRST, NULL, "Go to the start"},
    {"last", ALL, move, TD_LAST, NULL, "Go to the end"},
    {"command", MAIN, command, 0, NULL, "Run an action by its name"},
    {"info", MAIN, td_page_info, 0, NULL, "Show what the trace is, what it lacks, and its notices"},
    {"symbols", MAIN, td_page_symbols, 0, NULL, "Show where names came from, or were looked for"},
    {"download-symbols", MAIN | IN(PAGE), td_app_download, 0, NULL, "Download missing symbols, or stop that"},
    {"help", MAIN | IN(EDITOR), td_page_help, 0, "Help", "Show the keys and the columns"},
    {"repaint", ALL, repaint, 0, NULL, "Draw the screen again"},
    {"close", IN(PAGE), td_page_close, 0, "Close", "Close this page"},
    {"leave", MAIN, td_go_back, true, NULL, "Go back, or quit from the first view"},
    {"quit", ALL, quit, 0, "Quit", "Quit"},
};
/* clang-format on */

const size_t td_action_count = TD_COUNT(td_actions);

const struct td_action *td_action_find(const char *name)
{
    for (size_t i = 0; i < td_action_count; i++)
        if (strcasecmp(td_actions[i].name, name) == 0)
            return &td_actions[i];
    return NULL;
}
