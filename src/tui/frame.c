/* tui/frame.c: the screen's layout, and the lines around the panes: header, tabs, status and function bar. */
#include "analysis/info.h"
#include "analysis/readier.h"
#include "query/value.h"
#include "tui/app.h"

enum { FRAME_ROWS = 4, FUNCTION_KEYS = 12 };

static int width_of(const struct td_text *text)
{
    return (int)td_string_width(td_text_get(text));
}

static void add_selection(const struct td_app *app, struct td_text *text)
{
    const struct td_spans *selection = &app->view.selection;
    const struct td_span span = td_view_span(&app->view, app->trace);
    int decimals = td_decimals_for(td_span_length(span) / 10);
    td_text_add(text, app->screen.width >= 100 ? "selection " : "");
    td_text_add_seconds(text, span.start_ns, decimals);
    td_text_add(text, "..");
    td_text_add_seconds(text, span.end_ns, decimals);
    td_text_add(text, " (");
    td_text_add_duration(text, td_spans_before(selection, span.end_ns));
    if (selection->count > 1)
        td_text_printf(text, " in %zu spans", selection->count);
    td_text_add(text, ") ");
}

void td_add_names_status(const struct td_app *app, struct td_text *text)
{
    if (!app->source->job)
        return;
    const struct td_job_status status = td_job_status(app->source->job);
    td_text_printf(text, "  %s", status.stage);
    td_text_add_progress(text, status.done, TD_MAX(status.total, 1U), TD_NULL);
    td_text_add(text, "  ");
}

static void draw_header(const struct td_app *app, struct td_pen pen)
{
    const struct td_facts *facts = &app->trace->facts;
    struct td_text name = {0}, facts_text = {0}, warning = {0}, selection = {0};

    td_text_add(&name, " ");
    td_text_add_clean(&name, app->trace_name);
    td_text_add(&facts_text, "  ");
    td_text_add_seconds(&facts_text, facts->duration_ns, 3);
    td_text_printf(&facts_text, facts->cpus ? " s  %u CPU%s" : " s", facts->cpus, facts->cpus == 1 ? "" : "s");
    if (app->source->job) {
        td_add_names_status(app, &warning);
    } else if (facts->events_lost) {
        td_text_add(&warning, "  ");
        td_text_add_count(&warning, facts->events_lost);
        td_text_add(&warning, " lost");
    } else if (td_notice_count(app->source)) {
        td_app_add_hints(app, "  {info}: notice", &warning);
    }
    if (app->view.selection.count)
        add_selection(app, &selection);

    int room = pen.end_x - width_of(&selection) - width_of(&warning) - 1;
    size_t short_facts = facts_text.length;
    td_text_add(&facts_text, "  ");
    td_text_add_count(&facts_text, facts->events);
    td_text_add(&facts_text, " events");
    if (width_of(&name) + width_of(&facts_text) > room)
        td_text_truncate(&facts_text, room < 32 ? 0 : short_facts);
    td_put_cell(app, &pen, TD_ROLE_TITLE, &name, TD_CLAMP(room - width_of(&facts_text), 0, width_of(&name)));
    td_pen_put(&pen, TD_ROLE_TEXT, td_text_get(&facts_text));
    td_pen_put(&pen, TD_ROLE_NOTICE, td_text_get(&warning));
    td_put_cell(app, &pen, TD_ROLE_VALUE, &selection, pen.x - pen.end_x);
    td_text_fini(&name);
    td_text_fini(&facts_text);
    td_text_fini(&warning);
    td_text_fini(&selection);
}

/* The table whose columns decide which clauses of the filter apply, or NULL if none does. */
static const struct td_schema *filtered_table(const struct td_view *view)
{
    const struct td_schema *tables[] = {&td_schemas[TD_THREADS], view->table, &td_schemas[view->tree->table], NULL};
    return tables[view->pane];
}

static void add_scope(const struct td_app *app, struct td_text *text)
{
    const struct td_scope *scope = &app->scope;
    const struct td_query query = td_app_query(app, app->scoped);
    td_text_add(text, text->length ? "" : "only ");
    if (scope->filter.count)
        td_text_printf(text, "%s ", app->view.scope_plot.graph->name);
    for (size_t i = 0; i < scope->match_count; i++) {
        struct td_reader reader;
        struct td_error err;
        if (td_reader_init(&reader, &query, scope->matches[i].key, &err) &&
            (reader.unit == TD_UNIT_ID || scope->matches[i].value == TD_NULL) &&
            !(i && scope->matches[i - 1].key.column->id))
            td_text_printf(text, scope->matches[i].value == TD_NULL ? "no %s" : "%s ", reader.column->name);
        td_value_add_text(app->source, reader.unit, scope->matches[i].value, text);
        td_text_add(text, " ");
        td_reader_fini(&reader);
    }
}

static void draw_limits(const struct td_app *app, struct td_pen pen)
{
    const struct td_view *view = &app->view;
    const struct td_schema *schema = filtered_table(view);
    struct td_text thread = {0}, clause = {0};

    if (view->only_thread != TD_NONE && (view->pane == TD_FOCUS_TABLE || view->pane == TD_FOCUS_STACKS)) {
        td_text_add(&thread, "only ");
        td_trace_add_thread_label(app->trace, view->only_thread, &thread);
        td_text_add(&thread, " ");
    }
    if (schema && schema == app->scoped)
        add_scope(app, &thread);
    int width = app->filter.count ? (int)(strlen("filter: ") + strlen(view->filter) + 2 * app->filter.count) : 0;
    td_pen_pad(&pen, TD_ROLE_TEXT, pen.end_x - width - width_of(&thread));
    td_put_cell(app, &pen, TD_ROLE_VALUE, &thread, TD_MIN(width_of(&thread), TD_MAX(pen.end_x - pen.x - width, 16)));
    td_pen_put(&pen, TD_ROLE_TEXT, app->filter.count ? "filter: " : "");
    for (size_t i = 0; i < app->filter.count; i++) {
        bool applies = schema && td_clause_applies(&app->filter.items[i], schema);
        td_text_truncate(&clause, 0);
        td_text_add(&clause, applies ? "" : "(");
        td_text_add_clean(&clause, app->filter.items[i].text);
        td_text_add(&clause, applies ? " " : ") ");
        td_pen_put(&pen, applies ? TD_ROLE_VALUE : TD_ROLE_FAINT, clause.bytes);
    }
    td_text_fini(&thread);
    td_text_fini(&clause);
}

static void draw_tabs(const struct td_app *app, struct td_pen pen)
{
    struct td_text tab = {0};
    for (enum td_focus pane = 0; pane < TD_PANE_COUNT; pane++) {
        bool active = pane == app->view.pane;
        char *hint = td_format("%c{%s} %s", active ? '[' : ' ', td_panes[pane]->name, td_panes[pane]->name);
        td_text_truncate(&tab, 0);
        td_app_add_hints(app, hint, &tab);
        free(hint);
        if (active && td_panes[pane]->add_title && (int)strlen(app->view.filter) + 62 < pen.end_x) {
            td_text_add(&tab, ": ");
            td_panes[pane]->add_title(app, &tab);
        }
        td_text_add(&tab, active ? "]" : " ");
        td_pen_put(&pen, active ? TD_ROLE_TAB_ACTIVE : TD_ROLE_TAB, tab.bytes);
    }
    td_pen_put(&pen, TD_ROLE_TEXT, " ");
    draw_limits(app, pen);
    td_text_fini(&tab);
}

static void put_button(struct td_pen *pen, uint32_t key, const char *label)
{
    struct td_text name = {0};
    td_key_add_name(key, &name);
    td_pen_put(pen, TD_ROLE_BAR_KEY, td_text_get(&name));
    td_pen_put(pen, TD_ROLE_BAR_LABEL, key > TD_KEY_F0 ? "" : " ");
    td_pen_put(pen, TD_ROLE_BAR_LABEL, label);
    td_pen_put(pen, TD_ROLE_BAR_LABEL, pen->end_x >= 96 ? "  " : " ");
    td_text_fini(&name);
}

static bool has_function_key(const struct td_app *app, const struct td_action *action)
{
    uint32_t key;
    for (size_t i = 0; (key = td_keymap_key(&app->keymap, action, i)) != TD_KEY_NONE && key <= TD_KEY_F0;)
        i++;
    return key != TD_KEY_NONE;
}

/* These give way to the graphs' keys in a narrow bar. */
static bool is_for_lists(const struct td_action *action)
{
    return action == td_action_find("search") || action == td_action_find("choose") || action == td_action_find("quit");
}

static void draw_bar(const struct td_app *app, struct td_pen pen)
{
    enum td_focus focus = td_app_focus(app);
    for (size_t i = 0; i < td_action_count; i++) {
        const struct td_action *action = &td_actions[i];
        uint32_t key = td_keymap_key(&app->keymap, action, 0);
        if (action->bar && key && td_action_works(action, focus) && !has_function_key(app, action))
            put_button(&pen, key, action->bar);
    }
    for (uint32_t key = TD_KEY_F0 + 1; key <= TD_KEY_F0 + FUNCTION_KEYS; key++) {
        const struct td_action *action = td_keymap_find(&app->keymap, key, focus);
        if (action && (focus != TD_FOCUS_TIMELINE || pen.end_x >= 110 || !is_for_lists(action)))
            put_button(&pen, key, action->bar ? action->bar : action->name);
    }
    td_pen_pad(&pen, TD_ROLE_BAR_LABEL, pen.end_x);
}

static void draw_typing_bar(struct td_pen pen, const char *accept)
{
    put_button(&pen, TD_KEY_ENTER, accept);
    put_button(&pen, TD_KEY_ESCAPE, "Cancel");
    td_pen_pad(&pen, TD_ROLE_BAR_LABEL, pen.end_x);
}

/* Returns the caret. */
static struct td_pen draw_prompt(const struct td_app *app, struct td_pen line, struct td_pen bar)
{
    const struct td_prompt *prompt = &app->overlay.prompt;
    bool is_filter = prompt->kind == TD_PROMPT_FILTER, is_wrong = prompt->mistake.code != TD_OK;
    struct td_text mistake = {0};

    td_pen_put(&line, TD_ROLE_TITLE, is_filter ? " Filter: " : " Search: ");
    const struct td_pen caret = td_typing_draw(&prompt->input, line, is_wrong ? prompt->error_at : SIZE_MAX);
    if (is_wrong) {
        td_text_add(&mistake, " ");
        td_text_add_clean(&mistake, prompt->mistake.message);
        td_pen_put(&bar, TD_ROLE_ERROR, mistake.bytes);
    } else {
        draw_typing_bar(bar, is_filter ? "Keep (a regex, or as in: tid=42 wait>10ms stack~lock)" : "Keep");
    }
    td_text_fini(&mistake);
    return caret;
}

/* A narrow table has no room to say who ended a wait, so that is said here. */
static void add_pane_hints(const struct td_app *app, struct td_text *text)
{
    const struct td_line line = app->outlines[app->view.pane].cursor;
    if (line.branch && line.branch->result.listing && app->view.table->id == TD_SWITCHES && app->clues.of_frame) {
        td_readier_add_story(&app->clues, td_result_row(&line.branch->result, line.position), text);
        td_app_add_hints(app, "   {enter} explain  {readier} readier  {details} details", text);
    } else {
        td_app_add_hints(app, td_panes[app->view.pane]->hints, text);
    }
}

/* A long message takes more rows, over the lower pane. */
static void draw_status(const struct td_app *app, struct td_box above_bar)
{
    struct td_box box = {1, 0, above_bar.width - 1, 0};
    struct td_text text = {0};
    if (app->message.length) {
        int rows = td_put_paragraph(box, app->message_role, app->message.bytes);
        box.height = TD_MIN(rows, above_bar.height);
        box.y = above_bar.height - box.height;
        for (int row = 0; row < box.height; row++)
            td_pen_pad(&(struct td_pen){0, box.y + row, above_bar.width, TD_ROLE_TEXT}, TD_ROLE_TEXT, above_bar.width);
        td_put_paragraph(box, app->message_role, app->message.bytes);
        return;
    }
    struct td_pen pen = td_pen_at(above_bar, above_bar.height - 1);
    td_text_add(&text, " ");
    if (td_app_focus(app) == TD_FOCUS_TIMELINE)
        td_timeline_add_readout(app, &text);
    else if (td_app_focus(app) == app->view.pane)
        add_pane_hints(app, &text);
    td_pen_put(&pen, app->view.on_timeline ? TD_ROLE_TEXT : TD_ROLE_FAINT, text.bytes);
    td_text_fini(&text);
}

/* Draws the timeline and the tabs, and returns the lower pane's box. */
static struct td_box draw_upper_part(struct td_app *app)
{
    int rows = TD_MAX(app->screen.height - FRAME_ROWS, 0);
    int above_last, all = td_lanes_height(app, &above_last),
                    least = app->view.pane == TD_FOCUS_CHAIN ? rows / 5 : rows * 3 / 10;
    int wanted = app->view.on_timeline              ? TD_CLAMP(above_last + 2, rows * 3 / 5, rows * 3 / 4)
                 : app->view.pane == TD_FOCUS_CHAIN ? least
                                                    : TD_CLAMP(above_last + 2, least, rows / 2);
    int timeline_rows = TD_MIN(TD_MAX(wanted, rows >= 6 ? 2 : 0), all + 1);
    if (app->overlay.picker.pick)
        timeline_rows = TD_MIN(timeline_rows, TD_MAX(least, rows * 3 / 10));

    draw_header(app, td_pen_at(app->screen, 0));
    td_lanes_draw(app, (struct td_box){0, 1, app->screen.width, timeline_rows});
    draw_tabs(app, td_pen_at(app->screen, 1 + timeline_rows));
    return (struct td_box){0, 2 + timeline_rows, app->screen.width, rows - timeline_rows};
}

static void draw_pane(struct td_app *app, struct td_box box)
{
    if (td_app_outline(app)->top) {
        td_panes[app->view.pane]->draw(app, box);
        return;
    }
    struct td_text text = {0};
    td_app_add_hints(app, app->failure.code == TD_ERR_CANCELLED ? "  Cancelled. {repaint} tries again." : "  ", &text);
    td_text_add_clean(&text, app->failure.code == TD_ERR_CANCELLED ? "" : app->failure.message);
    td_put_paragraph(td_box_below(box, 1), TD_ROLE_ERROR, text.bytes);
    td_text_fini(&text);
}

void td_draw_screen(struct td_app *app)
{
    const struct td_overlay *overlay = &app->overlay;
    struct td_box screen = app->screen = td_term_begin(), above_bar = {0, 0, screen.width, screen.height - 1};
    struct td_pen bar = td_pen_at(screen, screen.height - 1), caret = bar;

    if (overlay->page.title) {
        td_page_draw(app, above_bar);
    } else {
        struct td_box box = draw_upper_part(app);
        if (overlay->picker.pick)
            caret = td_picker_draw(app, (struct td_box){0, box.y, box.width, box.height + 1});
        else if (overlay->editor.is_open)
            td_editor_draw(app, box);
        else
            draw_pane(app, box);
    }
    if (overlay->picker.pick) {
        draw_typing_bar(bar, "Choose");
    } else if (overlay->prompt.kind) {
        caret = draw_prompt(app, td_pen_at(above_bar, above_bar.height - 1), bar);
    } else {
        if (!overlay->page.title || app->message.length)
            draw_status(app, above_bar);
        draw_bar(app, bar);
    }
    td_term_end(overlay->picker.pick || overlay->prompt.kind ? &caret : NULL);
}

/* Only the bar is drawn over, since the panes' data may be half made. */
void td_draw_progress(struct td_app *app, const char *stage, uint64_t done, uint64_t total, int64_t left_ns)
{
    struct td_pen pen = td_pen_at(app->screen, app->screen.height - 1);
    struct td_text text = {0};
    int width = TD_CLAMP(app->screen.width - 50, 0, 60), percent = total ? (int)(TD_MIN(done, total) * 100 / total) : 0;

    td_text_printf(&text, " %-15s [", stage);
    td_text_repeat(&text, td_glyph(app, "█", "#"), (size_t)(width * percent / 100));
    td_text_repeat(&text, " ", (size_t)(width - width * percent / 100));
    td_text_add(&text, "] ");
    td_text_add_progress(&text, done, total, left_ns);
    td_pen_put(&pen, TD_ROLE_VALUE, text.bytes);
    td_pen_pad(&pen, TD_ROLE_TEXT, width + 38);
    put_button(&pen, TD_KEY_ESCAPE, "Cancel");
    td_pen_pad(&pen, TD_ROLE_TEXT, pen.end_x);
    td_term_end(NULL);
    td_text_fini(&text);
}
