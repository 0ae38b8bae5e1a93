/* tui/clauses.c: filters that are made of the row under the cursor, and taking them apart again. */
#include "tui/app.h"

#include <ctype.h>
#include <strings.h>

enum { LONGEST_LITERAL = 160 };

void td_add_literal_regex(const char *literal, struct td_text *text)
{
    size_t start = text->length;
    td_text_add(text, "^");
    for (; *literal && (text->length - start < LONGEST_LITERAL || (*literal & 0xc0) == 0x80); literal++) {
        if (*literal == ' ')
            td_text_add(text, "\\s");
        else if (iscntrl((unsigned char)*literal))
            td_text_printf(text, "\\x%02x", *literal);
        else
            td_text_printf(text, "%s%c", strchr("\\^$.|?*+()[]{}", *literal) ? "\\" : "", *literal);
    }
    td_text_add(text, *literal ? "" : "$");
}

static void add_text_clause(const char *column, const char *value, bool excludes, struct td_text *text)
{
    struct td_text clean = {0};
    td_text_add_clean(&clean, value);
    char *plain = td_format("%s%s%s", column, excludes ? "!=" : "=", value);
    if (strcmp(td_text_get(&clean), value) == 0 && clean.length < LONGEST_LITERAL && !td_filter_is_several(plain) &&
        !strchr(" =", *value) && value[clean.length - 1] != ' ' && strcasecmp(value, "null") != 0) {
        td_text_add(text, plain);
    } else {
        td_text_printf(text, "%s%s", column, excludes ? "!~" : "~");
        td_add_literal_regex(value, text);
    }
    td_text_fini(&clean);
    free(plain);
}

void td_clause_add_text(const struct td_source *source, const char *column, enum td_unit unit, int64_t value,
                        bool excludes, struct td_text *text)
{
    if (value != TD_NULL && td_unit_is_text(unit)) {
        add_text_clause(column, td_value_string(source, unit, value), excludes, text);
        return;
    }
    td_text_printf(text, "%s%s", column, excludes ? "!=" : "=");
    if (value == TD_NULL)
        td_text_add(text, "null");
    else if (unit == TD_UNIT_ADDRESS)
        td_value_add_text(source, unit, value, text);
    else
        td_value_add_number(unit, value, text);
    td_text_add(text, value != TD_NULL && (unit == TD_UNIT_TIME || unit == TD_UNIT_DURATION) ? "ns" : "");
}

static void set_line(struct td_app *app, const char *line)
{
    struct td_error err;
    size_t error_at;
    td_remember_view(app);
    bool ok = (strlen(line) < TD_LINE_SIZE ||
               td_fail(&err, TD_ERR_USAGE, "The filter has no room for that. {remove-clause} removes a part.")) &&
              td_app_set_filter(app, line, &error_at, &err);
    if (!td_app_check(app, ok, &err))
        td_view_fini(&app->history.items[--app->history.count]);
}

void td_clauses_add(struct td_app *app, const char *clauses)
{
    char *line = td_format("%s%s%s", app->view.filter, *app->view.filter ? " " : "", clauses);
    set_line(app, line);
    free(line);
}

static void pick_clause(struct td_app *app, int unused)
{
    (void)unused;
    td_clauses_add(app, td_picker_chosen(app));
}

static void offer(struct td_app *app, const struct td_column *column, enum td_unit unit, int64_t value, bool excludes)
{
    struct td_text clause = {0};
    if (!column || unit == TD_UNIT_FIELDS)
        return;
    td_clause_add_text(app->source, column->name, unit, value, excludes, &clause);
    td_picker_add(app, clause.bytes, column->help, 0, false);
    td_text_fini(&clause);
}

static void offer_cells(struct td_app *app, struct td_line line, bool excludes)
{
    const struct td_result *result = &line.branch->result;
    size_t count = result->listing        ? result->columns.count
                   : app->view.comparison ? line.branch->id
                                          : result->columns.count - app->view.pivot.spec.columns.count;
    for (size_t i = 0; i < count; i++) {
        const struct td_result_column *column = &result->columns.items[i];
        int64_t value = td_result_get(result, i, line.position);
        if (!result->listing || (value != TD_NULL && column->unit != TD_UNIT_TIME && column->unit != TD_UNIT_DURATION))
            offer(app, td_schema_column(app->view.table, column->name), column->unit, value, excludes);
    }
}

static void offer_thread(struct td_app *app, uint32_t thread, bool excludes)
{
    const struct td_schema *threads = &td_schemas[TD_THREADS];
    const struct td_life life = td_trace_thread(app->trace, thread);
    if (thread == TD_NONE)
        return;
    offer(app, td_schema_column(threads, "tid"), TD_UNIT_ID, life.tid, excludes);
    offer(app, life.name ? td_schema_column(threads, "thread") : NULL, TD_UNIT_TEXT, life.name, excludes);
    offer(app, life.process_name ? td_schema_column(threads, "process") : NULL, TD_UNIT_TEXT, life.process_name,
          excludes);
}

void td_clauses_from_row(struct td_app *app, int excludes)
{
    struct td_picker *picker = &app->overlay.picker;
    const struct td_line line = td_app_outline(app)->cursor;
    struct td_text clause = {0};
    td_picker_open(app, excludes ? "Leave out" : "Keep", pick_clause);
    if (td_frame_here(app)) {
        add_text_clause(td_frames_column(app)->name, td_shape_text(&app->tree.shape, td_frame_here(app)), excludes,
                        &clause);
        td_picker_add(app, clause.bytes, "", 0, false);
    } else if (line.branch && app->view.pane == TD_FOCUS_TABLE) {
        offer_cells(app, line, excludes);
    } else if (!td_pane_has_tree(app->view.pane)) {
        offer_thread(app, td_subject_here(app).thread, excludes);
    }
    picker->pick = picker->choices.count > 1 ? picker->pick : NULL;
    if (picker->choices.count == 1)
        td_clauses_add(app, picker->texts.bytes);
    else if (!picker->choices.count)
        td_app_say(app, "There is nothing under the cursor to filter by. {filter} takes any filter.");
    td_text_fini(&clause);
}

static void remove_clause(struct td_app *app, int index)
{
    struct td_text line = {0};
    for (size_t i = 0; i < app->filter.count; i++)
        if (i != (size_t)index)
            td_text_printf(&line, "%s%s",
                           !line.length                  ? ""
                           : app->filter.items[i].column ? " "
                                                         : " && ",
                           app->filter.items[i].text);
    set_line(app, td_text_get(&line));
    td_text_fini(&line);
}

void td_clauses_remove(struct td_app *app, int unused)
{
    (void)unused;
    if (!app->filter.count) {
        td_app_say(app, "There is no filter.");
    } else if (app->filter.count == 1) {
        remove_clause(app, 0);
    } else {
        td_picker_open(app, "Remove from the filter", remove_clause);
        for (size_t i = 0; i < app->filter.count; i++)
            td_picker_add(app, app->filter.items[i].text, "", (int)i, true);
    }
}
