/* tui/page.c: pages of text over the whole screen: the help, the trace's facts, and the details of a row. */
#include "analysis/info.h"
#include "analysis/symbols.h"
#include "analysis/words.h"
#include "symbols/stores.h"
#include "tui/app.h"

struct td_text *td_page_open(struct td_app *app, const char *title)
{
    struct td_page *page = &app->overlay.page;
    page->title = title;
    page->first_row = 0;
    td_text_truncate(&page->text, 0);
    return &page->text;
}

void td_page_close(struct td_app *app, int unused)
{
    (void)unused;
    app->overlay.page.title = NULL;
}

static void add_keys(const struct td_app *app, enum td_focus focus, struct td_text *text)
{
    struct td_text keys = {0};
    const char *heading = NULL;
    for (const struct td_action *action = td_actions; action < td_actions + td_action_count; action++) {
        heading = action->heading ? action->heading : heading;
        if (!td_action_works(action, focus))
            continue;
        if (heading)
            td_text_printf(text, "%s%s\n", text->length ? "\n" : "", heading);
        heading = NULL;
        td_text_truncate(&keys, 0);
        td_keymap_add_keys(&app->keymap, action, &keys);
        if (!keys.length)
            td_text_printf(&keys, ":%s", action->name);
        td_text_printf(text, "  %-14s %s\n", keys.bytes, action->help);
    }
    td_text_fini(&keys);
}

void td_page_help(struct td_app *app, int unused)
{
    enum td_focus focus = td_app_focus(app);
    const struct td_schema *schema = td_view_schema(&app->view);
    struct td_text *text = td_page_open(app, "Help");
    (void)unused;

    if (focus < TD_PANE_COUNT)
        td_text_printf(text, "%s\n%s", td_app_pane(app, focus)->name, td_app_pane(app, focus)->legend);
    add_keys(app, focus, text);
    td_text_add(text, "\nMouse\n  A click selects, and a second one opens; on a heading it sorts. On the timeline, a "
                      "drag selects time and the wheel zooms. The right button goes back.\n");
    td_text_printf(text,
                   "\nSigns\n  %s%s%s running, by how much   %s ready, with no CPU   %s waiting   ? lost events\n",
                   td_glyph(app, "▁", "_"), td_glyph(app, "▄", "="), td_glyph(app, "█", "#"), td_glyph(app, "▒", "~"),
                   td_glyph(app, "·", "."));
    td_text_add(text, "  [ ] the selection   (clause) a part of the filter that this table lacks\n");
    if (schema)
        td_text_printf(text, "\nColumns of %s, for filters and totals\n", schema->name);
    for (size_t i = 0; schema && i < schema->column_count; i++)
        td_text_printf(text, "  %-16s %s\n", schema->columns[i].name, schema->columns[i].help);
}

void td_page_add_stack(const struct td_app *app, uint32_t stack, const char *indent, struct td_text *text)
{
    for (uint32_t node = stack; node; node = app->source->names.nodes[node].parent) {
        td_text_add(text, indent);
        td_text_add_clean(text, td_value_string(app->source, TD_UNIT_STACK, node));
        td_text_add(text, "\n");
    }
}

static void add_field(void *text, const char *name, struct td_datum datum)
{
    struct td_text line = {0};
    td_text_printf(&line, "  %-16s ", name);
    td_datum_add_text(datum, &line);
    td_text_add_clean(text, line.bytes);
    td_text_add(text, "\n");
    td_text_fini(&line);
}

/* An event's fields and the stacks come after the other columns. */
static void add_record(const struct td_app *app, const struct td_result *result, size_t position, struct td_text *text)
{
    for (int lists = 0; lists < 2; lists++) {
        for (size_t i = 0; i < result->columns.count; i++) {
            const struct td_result_column *column = &result->columns.items[i];
            int64_t value = td_result_get(result, i, position);
            if (value == TD_NULL || (column->unit == TD_UNIT_STACK || column->unit == TD_UNIT_FIELDS) != lists)
                continue;
            td_text_printf(text, lists ? "\n%s\n" : "  %-16s ", column->name);
            if (column->unit == TD_UNIT_FIELDS) {
                td_fields_each(app->trace, (uint32_t)value, add_field, text);
            } else if (lists) {
                td_page_add_stack(app, (uint32_t)value, "    ", text);
            } else {
                td_value_add_text(app->source, column->unit, value, text);
                td_text_add(text, "\n");
            }
        }
    }
}

void td_page_info(struct td_app *app, int unused)
{
    struct td_text *text = td_page_open(app, "Trace");
    struct td_result info;
    (void)unused;
    td_info(app->source, &info);
    add_record(app, &info, 0, text);
    td_text_add(text, td_notice_count(app->source) ? "\nNotices\n" : "");
    for (size_t i = 0; i < td_notice_count(app->source); i++) {
        td_text_add(text, "  ");
        td_text_add_clean(text, td_notice(app->source, i));
        td_text_add(text, "\n");
    }
    td_result_fini(&info);
}

static const char symbols_title[] = "Symbols";

void td_page_renew_symbols(struct td_app *app)
{
    struct td_page *page = &app->overlay.page;
    struct td_text servers = {0};
    if (page->title != symbols_title)
        return;
    td_text_truncate(&page->text, 0);
    td_add_servers(app->trace, &app->source->symbol_options, &servers);
    if (servers.length) {
        td_app_add_hints(app, "  {download-symbols} starts or stops downloading what is missing, from ", &page->text);
        td_text_printf(&page->text, "%s\n\n", servers.bytes);
    }
    if (app->source->names.module_count || !app->source->job)
        td_symbols_describe(app->source, SIZE_MAX, (size_t)TD_MAX(app->screen.width - 2, 0), &page->text);
    td_text_fini(&servers);
}

void td_page_symbols(struct td_app *app, int unused)
{
    struct td_error err;
    (void)unused;
    if (td_app_check(app, td_source_need_names(app->source, &err), &err)) {
        td_page_open(app, symbols_title);
        td_page_renew_symbols(app);
    }
}

void td_page_row(struct td_app *app, const struct td_schema *schema, uint32_t row)
{
    const struct td_query query = td_app_query(app, schema);
    struct td_result result = {.source = app->source};
    struct td_error err;
    bool ok = true;

    td_vec_push(&result.rows, row);
    for (size_t i = 0; ok && i < schema->column_count; i++) {
        struct td_result_column *column = td_result_add_column(&result, schema->columns[i].name, TD_UNIT_ID);
        ok = td_reader_init(&column->reader, &query, (struct td_key){.column = &schema->columns[i]}, &err);
        column->unit = column->reader.unit;
    }
    if (td_app_check(app, ok, &err))
        add_record(app, &result, 0, td_page_open(app, schema->help));
    td_result_fini(&result);
}

static void show_causes(struct td_app *app)
{
    enum { WITH_STACKS = 3 };
    const struct td_why *why = &app->why;
    struct td_text *text = td_page_open(app, "All causes");
    td_text_printf(text, "  %s\n\n", app->why_summary.bytes);
    for (size_t i = 0; i < why->causes.count; i++) {
        td_text_add(text, "  ");
        td_text_add_duration(text, why->causes.items[i].time_ns);
        td_text_add(text, "  ");
        td_trace_add_thread_label(app->trace, why->causes.items[i].thread, text);
        td_text_add(text, " was ");
        td_words_cause(why, &why->causes.items[i], text);
        td_text_add(text, "\n");
        td_page_add_stack(app, i < WITH_STACKS ? why->causes.items[i].where.stack : 0, "    ", text);
    }
}

static void add_amount(const struct td_app *app, const char *name, enum td_unit unit, int64_t value,
                       struct td_text *text)
{
    td_text_printf(text, "  %-16s ", name);
    td_value_add_text(app->source, unit, value, text);
    td_text_add(text, "\n");
}

static void show_frame(struct td_app *app, uint32_t frame, uint32_t node)
{
    const struct td_tree *tree = &app->tree;
    struct td_text *text = td_page_open(app, "Frame");
    td_functions whole = {0};
    td_text_add(text, "  ");
    td_text_add_clean(text, td_shape_text(&tree->shape, frame));
    td_text_add(text, "\n");
    if (td_functions_add(&whole, tree, TD_ITSELF, frame, false)) {
        td_text_add(text, "\nIn all stacks\n");
        add_amount(app, "total", tree->shape.unit, whole.items[0].total, text);
        add_amount(app, "self", tree->shape.unit, whole.items[0].self, text);
        add_amount(app, "share", TD_UNIT_SHARE, td_share(whole.items[0].total, tree->nodes.items[0].total), text);
    }
    if (node) {
        td_text_add(text, "\nOn this path\n");
        add_amount(app, "total", tree->shape.unit, tree->nodes.items[node].total, text);
        add_amount(app, "self", tree->shape.unit, tree->nodes.items[node].self, text);
        add_amount(app, "rows", TD_UNIT_COUNT, tree->nodes.items[node].count, text);
    }
    for (; node; node = tree->nodes.items[node].parent) {
        td_text_add(text, "    ");
        td_text_add_clean(text, td_tree_frame(tree, node));
        td_text_add(text, "\n");
    }
    td_vec_free(&whole);
}

void td_page_details(struct td_app *app, int unused)
{
    const struct td_line line = td_app_outline(app)->cursor;
    const struct td_pane *pane = td_app_pane(app, app->view.pane);
    bool is_group = line.branch && line.branch->result.columns.count && !line.branch->result.listing;
    const struct td_subject subject =
        is_group || td_frame_here(app) ? (struct td_subject){.thread = TD_NONE} : td_subject_here(app);
    (void)unused;
    if (app->view.on_timeline)
        td_timeline_details(app);
    else if (td_frame_here(app))
        show_frame(app, td_frame_here(app), pane->node ? pane->node(app, line) : 0);
    else if (is_group)
        add_record(app, &line.branch->result, line.position, td_page_open(app, "Totals"));
    else if (line.branch && line.branch->result.listing)
        td_page_row(app, app->view.table, td_result_row(&line.branch->result, line.position));
    else if (line.branch && app->view.pane == TD_FOCUS_CHAIN && (!line.position || subject.wait == TD_NONE))
        show_causes(app);
    else if (subject.wait != TD_NONE)
        td_page_row(app, &td_schemas[TD_SWITCHES], subject.wait);
    else if (subject.thread != TD_NONE)
        td_page_row(app, &td_schemas[TD_THREADS], subject.thread);
    else
        td_app_say(app, "There is no row under the cursor.");
}

/* Draws the text with its first `skipped` rows above the box, and returns how many rows it has. */
static ptrdiff_t draw_text(const char *text, struct td_box box, ptrdiff_t skipped)
{
    ptrdiff_t row = 0;
    for (; *text; text += strcspn(text, "\n") + 1) {
        int indent = (int)strspn(text, " ");
        struct td_box rest = td_box_below((struct td_box){box.x + indent, box.y, box.width - indent, box.height},
                                          (int)TD_MIN(row - skipped, box.height));
        rest.height = row < skipped ? 0 : rest.height;
        int taken = td_put_paragraph(rest, indent ? TD_ROLE_TEXT : TD_ROLE_TITLE, text + indent);
        row += TD_MAX(taken, 1);
    }
    return row;
}

void td_page_draw(struct td_app *app, struct td_box box)
{
    struct td_page *page = &app->overlay.page;
    const struct td_box body = td_box_below((struct td_box){1, box.y, box.width - 1, box.height}, 1);
    ptrdiff_t rows = draw_text(td_text_get(&page->text), (struct td_box){.width = body.width}, 0);
    struct td_pen pen = td_pen_at(box, 0);
    struct td_text more = {0};

    page->first_row = TD_CLAMP(page->first_row, 0, rows - body.height);
    td_pen_put(&pen, TD_ROLE_HEADING, " ");
    td_pen_put(&pen, TD_ROLE_HEADING, page->title);
    td_add_names_status(app, &more);
    if (page->first_row + body.height < rows)
        td_app_add_hints(app, "{down} or {page-down} for more ", &more);
    td_put_cell(app, &pen, TD_ROLE_HEADING, &more, pen.x - pen.end_x);
    draw_text(td_text_get(&page->text), body, page->first_row);
    td_text_fini(&more);
}
