/* tui/tui.c: the loop that reads keys, queries and draws. While work runs, its progress reports keep reading keys. */
#include "tui/tui.h"

#include "analysis/info.h"
#include "query/range.h"
#include "read/load.h"
#include "tui/app.h"
#include "tui/places.h"

enum { PATIENCE_NS = 80 * TD_MS, REPORT_PERIOD_NS = 30 * TD_MS, POLL_PERIOD_MS = 50, REST_FACTOR = 4 };

struct loop {
    struct td_app app;
    struct td_progress progress;
    struct td_pace pace;
    int64_t report_due_ns, news_due_ns;
    bool is_loading, cancelled;
};

void td_tui_abandon(void)
{
    td_term_abandon();
}

void td_tui_list_keys(void (*visit)(const char *action, const char *keys, const char *help))
{
    td_keymap keymap = {0};
    struct td_text keys = {0};
    struct td_error never;
    td_keymap_load(&keymap, "default", false, &never);
    for (const struct td_action *action = td_actions; action < td_actions + td_action_count; action++) {
        td_text_truncate(&keys, 0);
        td_keymap_add_keys(&keymap, action, &keys);
        visit(action->name, td_text_get(&keys), action->help);
    }
    td_text_fini(&keys);
    td_vec_free(&keymap);
}

static void start_work(struct loop *loop)
{
    loop->report_due_ns = td_monotonic_ns() + PATIENCE_NS;
    loop->cancelled = false;
    loop->pace = (struct td_pace){0};
}

/* Other keys wait their turn, except that typing on in a prompt makes the work pointless. */
static bool report_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
    struct loop *loop = context;
    struct td_app *app = &loop->app;
    if (!stage)
        return true;
    int64_t now_ns = td_monotonic_ns(), left_ns = td_pace_time_left(&loop->pace, stage, done, total);
    if (loop->cancelled || now_ns < loop->report_due_ns)
        return !loop->cancelled;

    loop->report_due_ns = now_ns + REPORT_PERIOD_NS;
    for (uint32_t key; !loop->cancelled && (key = td_term_key(0)) != TD_KEY_NONE;) {
        const struct td_action *action =
            app->overlay.prompt.kind ? NULL : td_keymap_find(&app->keymap, key, TD_FOCUS_HANGS);
        bool quits = key == TD_KEY_HANG_UP || action == td_action_find("quit") ||
                     (loop->is_loading && action == td_action_find("leave"));
        app->done |= quits;
        loop->cancelled = quits || key == TD_KEY_ESCAPE || key == TD_KEY_INTERRUPT;
        if (!loop->cancelled || app->overlay.prompt.kind)
            td_vec_push(&app->typed_ahead, key);
        loop->cancelled |= app->overlay.prompt.kind == TD_PROMPT_FILTER;
    }
    if (loop->is_loading) {
        struct td_pen pen = td_pen_at(app->screen = td_term_begin(), 0);
        struct td_text name = {0};
        td_text_add(&name, " Opening ");
        td_text_add_clean(&name, app->trace_name);
        td_pen_put(&pen, TD_ROLE_TITLE, name.bytes);
        td_text_fini(&name);
    }
    td_draw_progress(app, stage, done, total, left_ns);
    return !loop->cancelled;
}

static uint32_t next_key(struct td_app *app, int wait_ms)
{
    td_ids *typed = &app->typed_ahead;
    if (!typed->count)
        return td_term_key(wait_ms);
    uint32_t key = typed->items[0];
    memmove(typed->items, typed->items + 1, --typed->count * sizeof key);
    return key;
}

static void handle_key(struct td_app *app, uint32_t key)
{
    if (key == TD_KEY_RESIZE)
        return;
    if (!(key & TD_MOUSE) || td_mouse_of(key).gesture != TD_RELEASE)
        td_text_truncate(&app->message, 0);
    if (key == TD_KEY_HANG_UP) {
        app->done = true;
    } else if (key & TD_MOUSE) {
        td_handle_mouse(app, td_mouse_of(key));
    } else if (key == TD_CTRL('g') && (app->overlay.picker.pick || app->overlay.prompt.kind)) {
        td_press_key(app, TD_KEY_ESCAPE);
    } else if (app->overlay.picker.pick) {
        td_picker_key(app, key);
    } else if (app->overlay.prompt.kind) {
        td_prompt_key(app, key);
    } else {
        const struct td_action *action = td_keymap_find(&app->keymap, key, td_app_focus(app));
        app->done = key == TD_KEY_INTERRUPT;
        if (action)
            action->run(app, action->argument);
    }
}

static void tell_new_notices(struct td_app *app)
{
    size_t count = td_notice_count(app->source);
    if (app->notices_told < count && !app->message.length) {
        td_app_say(app, count - app->notices_told > 1 ? "%s {info} shows more." : "%s",
                   td_notice(app->source, app->notices_told));
        app->notices_told = count;
    }
}

/* New names mean new queries, so they are taken only between keys, and for a small part of the time. */
static void take_news(struct loop *loop)
{
    struct td_app *app = &loop->app;
    int64_t start_ns = td_monotonic_ns();
    if (!td_source_has_news(app->source) || app->overlay.picker.pick ||
        (start_ns < loop->news_due_ns && !td_job_status(app->source->job).is_done))
        return;
    td_app_take_names(app);
    td_app_refresh(app);
    loop->news_due_ns = start_ns + (td_monotonic_ns() - start_ns) * (REST_FACTOR + 1);
}

/* Keys that are already there are handled before anything is drawn, and in a prompt before anything is queried. */
static void run_loop(struct loop *loop)
{
    struct td_app *app = &loop->app;
    while (!app->done) {
        uint32_t key = next_key(app, 0);
        start_work(loop);
        if (!key)
            take_news(loop);
        if (!key || !(app->overlay.prompt.kind || (key & TD_MOUSE && td_mouse_of(key).gesture == TD_DRAG))) {
            unsigned stale = app->stale;
            td_app_refresh(app);
            app->stale |= loop->cancelled && app->typed_ahead.count ? stale : 0;
        }
        if (!key && !app->typed_ahead.count && !app->done) {
            tell_new_notices(app);
            td_draw_screen(app);
        }
        key = key || app->done ? key : next_key(app, app->source->job ? POLL_PERIOD_MS : -1);
        start_work(loop);
        if (key)
            handle_key(app, key);
    }
}

static bool read_ranges(const struct td_trace *trace, const char *option, const char *text, struct td_spans *spans,
                        struct td_error *err)
{
    struct td_spans typed = {0};
    bool ok = td_ranges_parse(&trace->facts, text, &typed, err) || td_context(err, "--%s %s", option, text);
    for (size_t i = spans->count = 0; i < typed.count; i++)
        td_spans_add(spans, td_span_clip(typed.items[i].span, td_trace_span(trace)));
    td_vec_free(&typed);
    return ok;
}

static bool start_view(struct td_app *app, const struct td_tui_options *options, struct td_error *err)
{
    struct td_view *view = &app->view;
    const char *old_range = options->old_range || !options->old ? options->old_range : options->range;
    bool is_directed = options->range || *options->filter || options->old || old_range;
    size_t error_at;
    td_view_init(view, app->source);
    for (size_t i = 0; i < TD_PANE_COUNT; i++)
        app->outlines[i] = (struct td_outline){app, .state = &view->outlines[i]};
    app->stale = TD_STALE_ALL;
    if (!td_places_start(app, options->view, !is_directed && !app->settings.values[TD_SETTING_REOPEN], err) ||
        (options->range && !read_ranges(app->trace, "range", options->range, &view->selection, err)) ||
        (options->old && !td_compare_open(app, options->old, err)) ||
        (old_range && !read_ranges(app->older ? &app->older->source.trace : app->trace, "old-range", old_range,
                                   &view->old_selection, err)))
        return false;
    if (old_range && !options->old) {
        view->comparison = TD_COMPARE_RANGE;
        view->pane = td_pane_has_tree(view->pane) ? view->pane : TD_FOCUS_TABLE;
    }
    if (options->range)
        td_timeline_zoom(app, TD_ZOOM_SELECTION);
    return !*options->filter || td_app_set_filter(app, options->filter, &error_at, err);
}

bool td_tui_run(struct td_source *source, const struct td_tui_options *options, struct td_error *err)
{
    struct loop *loop = td_alloc(1, sizeof *loop);
    struct td_app *app = &loop->app;
    struct td_error unsaved;

    *app = (struct td_app){options, .source = source, .recording = options->recording, .trace = &source->trace,
                           .trace_name = options->recording->title};
    loop->progress = (struct td_progress){report_progress, loop};
    bool ok = td_setup_load(app, err) && td_term_open(err);
    if (ok) {
        source->progress = &loop->progress;
        app->screen = td_term_begin();
        loop->is_loading = true;
        start_work(loop);
        ok = td_setup_apply(app, err) &&
             td_load(&source->trace, options->recording, TD_USUAL_TABLES, source->progress, err) &&
             start_view(app, options, err);
        loop->is_loading = false;
        if (ok)
            run_loop(loop);
        td_term_close();
        source->progress = NULL;
    }
    if (ok && !app->settings.values[TD_SETTING_REOPEN]) /* a home that cannot be written is no reason to fail */
        td_places_leave(app, &unsaved);
    td_app_fini(app);
    free(loop);
    return ok;
}
