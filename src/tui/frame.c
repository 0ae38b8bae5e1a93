/* tui/frame.c: the screen's layout, and the lines around the panes: header, status and function bar. */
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
    td_text_add_time(text, span.start_ns, decimals, td_source_clock(app->source));
    td_text_add(text, "..");
    td_text_add_time(text, span.end_ns, decimals, td_source_clock(app->source));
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

static bool has_function_key(const struct td_app *app, const struct td_action *action)
{
    uint32_t key;
    for (size_t i = 0;
         (key = td_keymap_key(&app->keymap, action, i)) != TD_KEY_NONE && (key <= TD_KEY_F0 || key & TD_ALT);)
        i++;
    return key != TD_KEY_NONE;
}

struct button {
    uint32_t key;
    const struct td_action *action;
};

static const char *label_of(struct button button)
{
    return button.action->bar ? button.action->bar : button.action->name;
}

static int bar_width(const struct button *buttons, size_t count)
{
    struct td_text text = {0};
    for (size_t i = 0; i < count; i++) {
        td_key_add_name(buttons[i].key, &text);
        td_text_printf(&text, "%s%s ", buttons[i].key > TD_KEY_F0 ? "" : " ", label_of(buttons[i]));
    }
    int width = (int)text.length - 1;
    td_text_fini(&text);
    return width;
}

/* Where room is short, these give way, in this order. */
static size_t shorten_bar(struct button *buttons, size_t count, int width, bool on_timeline)
{
    static const char *const spare[][9] = {
        {"zoom-out", "zoom-in", "setup", "why", "columns", "sort", "choose", "search", "filter"},
        {"search", "choose", "setup", "why", "limit-graph", "enlarge-graph", "split-graph", "zoom-out", "zoom-in"}};
    for (size_t s = 0; s < TD_COUNT(spare[0]) && bar_width(buttons, count) > width; s++) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (strcmp(buttons[i].action->name, spare[on_timeline][s]) != 0)
                buttons[kept++] = buttons[i];
        count = kept;
    }
    return count;
}

static void draw_bar(struct td_app *app, struct td_pen pen)
{
    enum td_focus focus = td_app_focus(app);
    struct button *buttons = td_alloc(td_action_count + FUNCTION_KEYS, sizeof *buttons);
    size_t count = 0;
    for (const struct td_action *action = td_actions; action < td_actions + td_action_count; action++) {
        buttons[count] = (struct button){td_keymap_key(&app->keymap, action, 0), action};
        count += action->bar && buttons[count].key && td_action_works(action, focus) && !has_function_key(app, action);
    }
    for (uint32_t key = TD_KEY_F0 + 1; key <= TD_KEY_F0 + FUNCTION_KEYS; key++) {
        buttons[count] = (struct button){key, td_keymap_find(&app->keymap, key, focus)};
        count += buttons[count].action != NULL;
    }
    count = shorten_bar(buttons, count, pen.end_x - (pen.end_x >= 104 ? (int)count : 0), focus == TD_FOCUS_TIMELINE);
    for (size_t i = 0; i < count; i++)
        td_put_button(app, &pen, buttons[i].key, label_of(buttons[i]));
    td_pen_pad(&pen, TD_ROLE_BAR_LABEL, pen.end_x);
    free(buttons);
}

static void draw_typing_bar(struct td_app *app, struct td_pen pen, const char *accept)
{
    td_put_button(app, &pen, TD_KEY_ENTER, accept);
    td_put_button(app, &pen, TD_KEY_ESCAPE, "Cancel");
    td_pen_pad(&pen, TD_ROLE_BAR_LABEL, pen.end_x);
}

/* Returns the caret. */
static struct td_pen draw_prompt(struct td_app *app, struct td_pen line, struct td_pen bar)
{
    const struct td_prompt *prompt = &app->overlay.prompt;
    bool is_filter = prompt->kind == TD_PROMPT_FILTER, is_wrong = prompt->mistake.code != TD_OK;
    struct td_text mistake = {0};

    td_pen_put(&line, TD_ROLE_TITLE, " ");
    td_pen_put(&line, TD_ROLE_TITLE, prompt->title);
    td_pen_put(&line, TD_ROLE_TITLE, ": ");
    const struct td_pen caret = td_typing_draw(&prompt->input, line, is_wrong ? prompt->error_at : SIZE_MAX);
    if (is_wrong) {
        td_text_add(&mistake, " ");
        td_text_add_clean(&mistake, prompt->mistake.message);
        td_pen_put(&bar, TD_ROLE_ERROR, mistake.bytes);
    } else {
        draw_typing_bar(app, bar,
                        is_filter        ? "Keep (a regex, or as in: tid=42 wait>10ms stack~lock)"
                        : prompt->accept ? "Done"
                                         : "Keep");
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
        td_app_add_hints(app, td_app_pane(app, app->view.pane)->hints, text);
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
    bool needs_room =
        app->view.pane == TD_FOCUS_CHAIN || app->view.pane == TD_FOCUS_FLAME || app->view.pane == TD_FOCUS_HISTOGRAM;
    int rows = TD_MAX(app->screen.height - FRAME_ROWS, 0);
    int above_last, all = td_lanes_height(app, &above_last), least = needs_room ? rows / 5 : rows * 3 / 10;
    int wanted = app->view.on_timeline ? TD_CLAMP(above_last + 2, rows * 3 / 5, rows * 3 / 4)
                 : needs_room          ? least
                                       : TD_CLAMP(above_last + 2, least, rows / 2);
    int timeline_rows = TD_MIN(TD_MAX(wanted, rows >= 6 ? 2 : 0), all + 1);
    if (app->overlay.picker.pick)
        timeline_rows = TD_MIN(timeline_rows, TD_MAX(least, rows * 3 / 10));

    draw_header(app, td_pen_at(app->screen, 0));
    td_lanes_draw(app, app->timeline_box = (struct td_box){0, 1, app->screen.width, timeline_rows});
    td_draw_tabs(app, td_pen_at(app->screen, 1 + timeline_rows));
    return (struct td_box){0, 2 + timeline_rows, app->screen.width, rows - timeline_rows};
}

static void draw_pane(struct td_app *app, struct td_box box)
{
    if (td_app_outline(app)->top) {
        td_app_pane(app, app->view.pane)->draw(app, box);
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

    app->hotspots.count = 0;
    app->timeline_box.height = 0;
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
        if (app->message.length)
            draw_status(app, above_bar);
        draw_typing_bar(app, bar, overlay->picker.verb);
    } else if (overlay->prompt.kind) {
        td_pen_pad(&(struct td_pen){0, above_bar.height - 1, screen.width, TD_ROLE_TEXT}, TD_ROLE_TEXT, screen.width);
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
    td_put_button(app, &pen, TD_KEY_ESCAPE, "Cancel");
    td_pen_pad(&pen, TD_ROLE_TEXT, pen.end_x);
    td_term_end(NULL);
    td_text_fini(&text);
}
