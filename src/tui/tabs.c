/* tui/tabs.c: the line between the timeline and the lower pane: its tabs, and all that limits what it shows. */
#include "tui/app.h"

#include <ctype.h>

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

static void add_limits(const struct td_app *app, struct td_text *text)
{
    static const char *const rule_names[TD_FRAME_RULES] = {"focus", "hide", "fold"};
    const struct td_view *view = &app->view;
    const struct td_schema *schema = td_view_schema(view);
    bool has_rows = schema && view->pane != TD_FOCUS_HANGS;
    if (view->only_thread != TD_NONE && has_rows) {
        td_text_add(text, "only ");
        td_trace_add_thread_label(app->trace, view->only_thread, text);
        td_text_add(text, " ");
    }
    if (schema && schema == app->scoped)
        add_scope(app, text);
    int rules = (*view->frame_rules[0] != 0) + (*view->frame_rules[1] != 0) + (*view->frame_rules[2] != 0);
    for (size_t rule = 0; td_pane_has_tree(view->pane) && rule < TD_FRAME_RULES; rule++) {
        const char *regex = view->frame_rules[rule];
        struct td_text plain = {0};
        for (; *regex; regex++) {
            bool is_space = strncmp(regex, "\\s", 2) == 0,
                 is_quoted = *regex == '\\' && ispunct((unsigned char)regex[1]);
            regex += is_space || is_quoted;
            td_text_append(&plain, is_space ? " " : regex, is_quoted || !strchr("^$", *regex));
        }
        td_text_elide_name(&plain, (size_t)app->screen.width / (rules > 1 ? 8 : 3), app->ascii);
        if (plain.length)
            td_text_printf(text, "%s: ", rule_names[rule]);
        td_text_add_clean(text, td_text_get(&plain));
        td_text_add(text, plain.length ? " " : "");
        td_text_fini(&plain);
    }
    if (!view->comparison || !has_rows)
        return;
    if (view->pane == TD_FOCUS_HISTOGRAM) {
        td_text_add(text, "new only ");
        return;
    }
    int64_t clock = view->comparison == TD_COMPARE_RANGE ? td_source_clock(app->source) : TD_NULL;
    td_text_add(text, "old: ");
    td_text_add_clean(text, view->comparison == TD_COMPARE_TRACE ? td_file_name(app->older->path)
                            : view->old_selection.count          ? ""
                                                                 : "all time");
    if (view->old_selection.count) {
        td_text_add(text, view->comparison == TD_COMPARE_TRACE ? " " : "");
        td_text_add_time(text, view->old_selection.items[0].span.start_ns, 3, clock);
        td_text_add(text, "..");
        td_text_add_time(text, td_vec_last(&view->old_selection).span.end_ns, 3, clock);
    }
    td_text_add(text, " ");
}

static void put_filter(const struct td_app *app, struct td_pen *pen)
{
    const struct td_schema *schema = td_view_schema(&app->view);
    struct td_text clause = {0};
    td_pen_put(pen, TD_ROLE_TEXT, app->filter.count ? "filter: " : "");
    for (size_t i = 0; i < app->filter.count; i++) {
        bool applies = schema && td_clause_applies(&app->filter.items[i], schema);
        td_text_truncate(&clause, 0);
        td_text_add(&clause, applies ? "" : "(");
        td_text_add_clean(&clause, app->filter.items[i].text);
        td_text_add(&clause, applies ? " " : ") ");
        td_put_cell(app, pen, applies ? TD_ROLE_VALUE : TD_ROLE_FAINT, &clause, (int)td_string_width(clause.bytes));
    }
    td_text_fini(&clause);
}

/* Where room is short, the other panes' names go, from the last; then the title. */
static void add_tab(const struct td_app *app, enum td_focus pane, int named, struct td_text *text)
{
    const struct td_pane *own = td_app_pane(app, pane);
    bool is_active = pane == app->view.pane, has_name = is_active || (int)pane < named;
    char *hint =
        td_format("%c{%s}%s%s", is_active ? '[' : ' ', own->name, has_name ? " " : "", has_name ? own->name : "");
    td_app_add_hints(app, hint, text);
    if (is_active && own->add_title && named >= 0) {
        td_text_add(text, ": ");
        own->add_title(app, text);
    }
    td_text_add(text, is_active ? "]" : has_name || pane + 1 == app->view.pane ? " " : "");
    free(hint);
}

static int tabs_width(const struct td_app *app, int named, struct td_text *text)
{
    td_text_truncate(text, 0);
    for (enum td_focus pane = 0; pane < TD_PANE_COUNT; pane++)
        add_tab(app, pane, named, text);
    return (int)td_string_width(text->bytes) + 1;
}

void td_draw_tabs(struct td_app *app, struct td_pen pen)
{
    enum { LEAST_LIMITS_WIDTH = 16 };
    struct td_text tab = {0}, limits = {0};
    add_limits(app, &limits);
    int filter_width =
        app->filter.count ? (int)(strlen("filter: ") + strlen(app->view.filter) + 2 * app->filter.count) : 0;
    int limits_width = (int)td_string_width(td_text_get(&limits)), named = TD_PANE_COUNT;
    while (named >= 0 && tabs_width(app, named, &tab) + limits_width + filter_width > pen.end_x)
        named--;
    for (enum td_focus pane = 0; pane < TD_PANE_COUNT; pane++) {
        int x = pen.x;
        td_text_truncate(&tab, 0);
        add_tab(app, pane, named, &tab);
        td_pen_put(&pen, pane == app->view.pane ? TD_ROLE_TAB_ACTIVE : TD_ROLE_TAB, tab.bytes);
        td_add_hotspot(app, x, pen, td_go_pane, (int)pane);
    }
    td_pen_pad(&pen, TD_ROLE_TEXT, TD_MAX(pen.end_x - filter_width - limits_width, pen.x + 1));
    td_put_cell(app, &pen, TD_ROLE_VALUE, &limits,
                TD_MIN(limits_width, TD_MAX(pen.end_x - pen.x - filter_width, LEAST_LIMITS_WIDTH)));
    put_filter(app, &pen);
    td_text_fini(&tab);
    td_text_fini(&limits);
}
