#include "tui/places.h"

#include <strings.h>

#define IN(focus) (1U << TD_FOCUS_##focus)
#define TREES (IN(HANGS) | IN(TABLE) | IN(STACKS))
#define FRAMES (IN(STACKS) | IN(FLAME) | IN(FUNCTIONS))
#define PANES (IN(HANGS) | IN(TABLE) | FRAMES | IN(CHAIN) | IN(HISTOGRAM))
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
    else if (td_app_pane(app, focus)->move && td_app_outline(app)->cursor.branch)
        td_app_pane(app, focus)->move(app, motion);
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
    if (app->view.pane == TD_FOCUS_FLAME)
        move(app, TD_LAST);
    else if (app->view.pane == TD_FOCUS_STACKS && td_app_outline(app)->cursor.branch &&
             !td_frame_here(app)) /* no stack */
        move(app, TD_DOWN);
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
        td_app_pane(app, app->view.pane)->enter(app, td_app_outline(app)->cursor);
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
    else if (app->view.pane == TD_FOCUS_HISTOGRAM)
        td_histogram_choose(app);
    else
        (td_pane_has_tree(app->view.pane) ? td_frames_choose : td_table_choose)(app);
}

static void run_picked(struct td_app *app, int index)
{
    td_vec_push(&app->recent_actions, (uint32_t)index);
    td_actions[index].run(app, td_actions[index].argument);
}

static void command(struct td_app *app, int unused)
{
    const td_ids *recent = &app->recent_actions;
    bool *is_listed = td_alloc(td_action_count, sizeof *is_listed);
    (void)unused;
    td_picker_open(app, "Action", run_picked);
    for (size_t turn = 0; turn < recent->count + td_action_count; turn++) {
        size_t i = turn < recent->count ? recent->items[recent->count - 1 - turn] : turn - recent->count;
        if (!is_listed[i] && td_action_works(&td_actions[i], td_app_focus(app)))
            td_picker_add(app, td_actions[i].name, td_actions[i].help, (int)i, false);
        is_listed[i] = true;
    }
    free(is_listed);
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
    {"enter", MAIN, enter, 0, NULL, "Go into the thing under the cursor", "Finding the cause"},
    {"why", MAIN, td_go_why, 0, "Why", "Explain this thread's time", NULL},
    {"readier", MAIN, td_go_readier, 0, NULL, "Go to the thread that ended this wait, up to the wake", NULL},
    {"back", MAIN, td_go_back, false, NULL, "Go back, restoring the whole view", NULL},
    {"details", MAIN, td_page_details, 0, NULL, "Show all of this row; on a graph, its detail", NULL},
    {"select-row", PANES, td_select_row, 0, NULL, "Select this row's time", NULL},
    {"only-thread", MAIN, td_go_only_thread, 0, NULL, "Limit the table and the stacks to this thread, or stop that", NULL},
    {"clear", MAIN, td_clear_one, 0, NULL, "Drop one limit, such as the filter or the selection", NULL},
    {"hangs", MAIN, td_go_pane, TD_FOCUS_HANGS, NULL, "Show the hangs", "Panes"},
    {"table", MAIN, td_go_pane, TD_FOCUS_TABLE, NULL, "Show the pivot table", NULL},
    {"stacks", MAIN, td_go_pane, TD_FOCUS_STACKS, NULL, "Show the stack tree", NULL},
    {"chain", MAIN, td_go_pane, TD_FOCUS_CHAIN, NULL, "Show the chain of waits", NULL},
    {"flame", MAIN, td_go_pane, TD_FOCUS_FLAME, NULL, "Show the flame graph", NULL},
    {"functions", MAIN, td_go_pane, TD_FOCUS_FUNCTIONS, NULL, "Show the functions, by their own and total weight", NULL},
    {"histogram", MAIN, td_go_pane, TD_FOCUS_HISTOGRAM, NULL, "Show a histogram of durations", NULL},
    {"switch-focus", MAIN, switch_focus, 0, NULL, "Move between the timeline and the lower pane", NULL},
    {"choose", MAIN, choose, 0, "Tables", "Choose the table, the stacks, the duration or a graph to add", NULL},
    {"compare", MAIN, td_compare_choose, 0, NULL, "Compare with another time or another trace", NULL},
    {"search", MAIN, td_prompt_open, TD_PROMPT_SEARCH, "Search", "Find a regex as you type, also in folded lines", "Searching and filtering"},
    {"search-next", MAIN, td_search_again, 1, NULL, "Go to the next match", NULL},
    {"search-previous", MAIN, td_search_again, -1, NULL, "Go to the previous match", NULL},
    {"filter", MAIN, td_prompt_open, TD_PROMPT_FILTER, "Filter", "Keep only some rows: a regex, tid=42, wait>10ms, stack~lock", NULL},
    {"keep", PANES & ~IN(HISTOGRAM), td_clauses_from_row, false, NULL, "Keep only the rows that are like this one", NULL},
    {"exclude", PANES & ~IN(HISTOGRAM), td_clauses_from_row, true, NULL, "Leave out the rows that are like this one", NULL},
    {"remove-clause", MAIN, td_clauses_remove, 0, NULL, "Remove one part of the filter", NULL},
    {"columns", IN(TABLE), td_editor_do, TD_EDIT_OPEN, NULL, "Edit the groups, columns and totals", "Tables and trees"},
    {"sort", IN(TABLE) | IN(FUNCTIONS), td_table_sort, 0, "Sort", "Sort by a column; the same one again reverses", NULL},
    {"scroll-left", IN(TABLE), td_table_scroll, -1, NULL, "Show the columns to the left", NULL},
    {"scroll-right", IN(TABLE), td_table_scroll, 1, NULL, "Show the columns to the right", NULL},
    {"open-hot-path", TREES | IN(FLAME), open_hot_path, 0, NULL, "Open the heaviest path to its end", NULL},
    {"fold-all", TREES, fold_all, 0, NULL, "Fold everything", NULL},
    {"invert", IN(STACKS) | IN(FLAME), td_frames_invert, 0, NULL, "Start from the leaves, or from the roots", NULL},
    {"focus", FRAMES, td_frames_rule, TD_RULE_FOCUS, NULL, "Start every stack at this function, or stop that", NULL},
    {"fold-module", FRAMES, td_frames_rule, TD_RULE_FOLD, NULL, "Show only the calls into this frame's module, or stop that", NULL},
    {"hide-frames", FRAMES, td_frames_rule, TD_RULE_HIDE, NULL, "Leave out the frames that match a regex", NULL},
    {"calls", FRAMES, td_functions_show_calls, 0, NULL, "Show this function's callers and callees", NULL},
    {"select", IN(TIMELINE), td_timeline_select, 0, NULL, "Start or end a selection", "Time"},
    {"zoom-in", MAIN, td_timeline_zoom, TD_ZOOM_IN, "Zoom+", "Halve the visible time", NULL},
    {"zoom-out", MAIN, td_timeline_zoom, TD_ZOOM_OUT, "Zoom-", "Double the visible time", NULL},
    {"zoom-all", MAIN, td_timeline_zoom, TD_ZOOM_ALL, NULL, "Show the whole trace", NULL},
    {"zoom-selection", MAIN, td_timeline_zoom, TD_ZOOM_SELECTION, NULL, "Fill the timeline with the selection", NULL},
    {"pan-left", MAIN, td_timeline_pan, -1, NULL, "Show earlier time", NULL},
    {"pan-right", MAIN, td_timeline_pan, 1, NULL, "Show later time", NULL},
    {"previous-event", IN(TIMELINE), td_timeline_step, -1, NULL, "Go to this lane's previous event", NULL},
    {"next-event", IN(TIMELINE), td_timeline_step, 1, NULL, "Go to this lane's next event", NULL},
    {"wall-clock", MAIN, td_setup_switch_clock, 0, NULL, "Show times on the wall clock, or since the start", NULL},
    {"add-graph", IN(TIMELINE), td_plots_choose, 0, "Add", "Add one of the graphs that this trace has", "Graphs"},
    {"split-graph", IN(TIMELINE), td_plots_split, 0, "Split", "Give this graph a lane for each value of a column", NULL},
    {"limit-graph", IN(TIMELINE), td_plots_limit, 0, "Process", "Limit this graph to one process", NULL},
    {"enlarge-graph", IN(TIMELINE), td_plots_enlarge, 0, "Size", "Make this graph larger, with all its lanes; or small again", NULL},
    {"remove-graph", IN(TIMELINE), td_plots_remove, 0, NULL, "Remove this graph", NULL},
    {"move-graph-up", IN(TIMELINE), td_plots_move, -1, NULL, "Move this graph up", NULL},
    {"move-graph-down", IN(TIMELINE), td_plots_move, 1, NULL, "Move this graph down", NULL},
    {"add-item", IN(EDITOR), td_editor_do, TD_EDIT_ADD, "Add", "Add a column or a total", "Columns"},
    {"remove-item", IN(EDITOR), td_editor_do, TD_EDIT_REMOVE, "Remove", "Remove this one", NULL},
    {"toggle-group", IN(EDITOR), td_editor_do, TD_EDIT_GROUP, "Group", "Group by this column, or stop that", NULL},
    {"next-total", IN(EDITOR), td_editor_do, TD_EDIT_TOTAL, "Total", "Take another total of this column", NULL},
    {"move-item-up", IN(EDITOR), td_editor_do, TD_EDIT_UP, "Up", "Move this one up", NULL},
    {"move-item-down", IN(EDITOR), td_editor_do, TD_EDIT_DOWN, "Down", "Move this one down", NULL},
    {"done", IN(EDITOR), td_editor_do, TD_EDIT_CLOSE, "Done", "Close the editor", NULL},
    {"up", ALL, move, TD_UP, NULL, "Move up", "Moving"},
    {"down", ALL, move, TD_DOWN, NULL, "Move down", NULL},
    {"left", MAIN, move, TD_LEFT, NULL, "Fold; on the timeline, move back in time", NULL},
    {"right", MAIN, move, TD_RIGHT, NULL, "Open and step to the heaviest child; or move on in time", NULL},
    {"page-up", ALL, move, TD_PAGE_UP, NULL, "Move up a page", NULL},
    {"page-down", ALL, move, TD_PAGE_DOWN, NULL, "Move down a page", NULL},
    {"next-page", IN(PAGE), move, TD_PAGE_DOWN, NULL, "Move down a page", NULL},
    {"first", ALL, move, TD_FIRST, NULL, "Go to the start", NULL},
    {"last", ALL, move, TD_LAST, NULL, "Go to the end", NULL},
    {"copy", MAIN | IN(PAGE), td_copy_choose, false, NULL, "Copy rows, a stack, the chain or the command line", "Keeping"},
    {"save", MAIN | IN(PAGE), td_copy_choose, true, NULL, "Save the same to a file", NULL},
    {"add-bookmark", MAIN, td_places_save, TD_BOOKMARKS, NULL, "Bookmark this place in this trace", NULL},
    {"bookmarks", MAIN, td_places_choose, TD_BOOKMARKS, NULL, "Go to a bookmark", NULL},
    {"delete-bookmark", MAIN, td_places_delete, TD_BOOKMARKS, NULL, "Delete a bookmark", NULL},
    {"save-view", MAIN, td_places_save, TD_SAVED_VIEWS, NULL, "Save this layout and filter, for any trace", NULL},
    {"views", MAIN, td_places_choose, TD_SAVED_VIEWS, NULL, "Use a saved view", NULL},
    {"delete-view", MAIN, td_places_delete, TD_SAVED_VIEWS, NULL, "Delete a saved view", NULL},
    {"notes", MAIN, td_notes_show, 0, NULL, "Show this trace's notes", NULL},
    {"add-note", MAIN | IN(PAGE), td_notes_ask, 0, NULL, "Add a line to the notes", NULL},
    {"edit-notes", MAIN | IN(PAGE), td_notes_edit, 0, NULL, "Open the notes in your editor", NULL},
    {"command", MAIN, command, 0, NULL, "Run an action by its name; the recent ones come first", "The program"},
    {"info", MAIN, td_page_info, 0, NULL, "Show what the trace is, what it lacks, and its notices", NULL},
    {"symbols", MAIN, td_page_symbols, 0, NULL, "Show where names came from, or were looked for", NULL},
    {"download-symbols", MAIN | IN(PAGE), td_app_download, 0, NULL, "Download missing symbols, or stop that", NULL},
    {"setup", MAIN, td_setup_open, 0, "Setup", "Choose the theme, the keys, the mouse and the start-up view", NULL},
    {"help", MAIN | IN(EDITOR), td_page_help, 0, "Help", "Show the keys and the columns", NULL},
    {"repaint", ALL, repaint, 0, NULL, "Draw the screen again", NULL},
    {"start-afresh", MAIN, td_places_start_afresh, 0, NULL, "Go to the view that a new trace has", NULL},
    {"close", IN(PAGE), td_page_close, 0, "Close", "Close this page", NULL},
    {"leave", MAIN, td_go_back, true, NULL, "Go back, or quit from the first view", NULL},
    {"quit", ALL, quit, 0, "Quit", "Quit", NULL},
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
