/* tui/hangs.c: the pane that lists the incidents, each with the other threads that it held up folded under it. */
#include "tui/app.h"

enum { START_WIDTH = 7, LENGTH_WIDTH = 11 };

static const struct td_hang *hang_at(const struct td_app *app, struct td_line line)
{
    const struct td_hang *hang = app->hangs.all.items;
    if (line.branch->parent)
        return hang + line.branch->id + 1 + line.position;
    for (size_t i = 0; i < line.position; i++)
        hang += 1 + hang->follower_count;
    return hang;
}

/* The list is of the whole trace whatever is selected, so that one hang after another can be visited. */
static bool open_branch(struct td_app *app, struct td_branch *branch, struct td_error *err)
{
    if (branch->parent) {
        const struct td_hang *head = hang_at(app, (struct td_line){branch->parent, branch->position});
        branch->id = head->head;
        branch->count = head->follower_count;
        return true;
    }
    if (!td_app_need_hangs(app, err))
        return false;
    td_hangs_fini(&app->hangs);
    app->hangs = app->all_hangs;
    td_vec_unshare(&app->hangs.all);
    if (!td_hangs_filter(&app->hangs, app->source, &app->filter, err))
        return false;
    for (size_t i = 0; i < app->hangs.all.count; i++)
        branch->count += app->hangs.all.items[i].head == i;
    return true;
}

static uint64_t key_of(const struct td_app *app, struct td_line line)
{
    const struct td_suspect *suspect = &hang_at(app, line)->suspect;
    return td_hash_add(suspect->thread, (uint64_t)suspect->span.start_ns);
}

static bool can_open(const struct td_app *app, struct td_line line)
{
    return !line.branch->parent && hang_at(app, line)->follower_count;
}

static const char *summary_of(const struct td_app *app, struct td_line line)
{
    return td_value_string(app->source, TD_UNIT_LABEL, hang_at(app, line)->summary);
}

static void add_text(const struct td_app *app, struct td_line line, struct td_text *text)
{
    td_trace_add_thread_label(app->trace, hang_at(app, line)->suspect.thread, text);
    td_text_printf(text, " %s", summary_of(app, line));
}

/* Where room is short, what the victim waited on goes first, and then the end. */
static void put_summary(const struct td_app *app, struct td_pen *pen, const char *summary)
{
    size_t room = (size_t)TD_MAX(pen->end_x - pen->x, 0);
    if (td_string_width(summary) > room && strncmp(summary, "waited", strlen("waited")) == 0 && strstr(summary, "; "))
        summary = strstr(summary, "; ") + 2;
    bool is_cut = td_string_width(summary) > room && room;
    pen->end_x -= is_cut;
    td_pen_put(pen, TD_ROLE_TEXT, summary);
    pen->end_x += is_cut;
    td_pen_put(pen, TD_ROLE_TEXT, is_cut ? td_glyph(app, "…", "~") : "");
}

static int start_width(const struct td_app *app)
{
    return td_source_clock(app->source) == TD_NULL ? START_WIDTH : (int)sizeof "12:00:00.000";
}

static void draw_line(struct td_app *app, struct td_pen pen, struct td_line line, int name_width)
{
    const struct td_suspect *suspect = &hang_at(app, line)->suspect;
    struct td_text text = {0};
    int end_x = pen.end_x;

    td_text_add_time(&text, suspect->span.start_ns, 3, td_source_clock(app->source));
    td_put_cell(app, &pen, TD_ROLE_TEXT, &text, -TD_MAX(start_width(app), (int)text.length));
    td_text_add_duration(&text, td_span_length(suspect->span));
    td_put_cell(app, &pen, TD_ROLE_VALUE, &text, -LENGTH_WIDTH);
    td_pen_put(&pen, TD_ROLE_TEXT, " ");
    pen.end_x = TD_MIN(pen.x + name_width, end_x);
    td_trace_add_thread_label(app->trace, suspect->thread, &text);
    td_put_tree_label(app, &pen, line, 0, line.branch->parent ? TD_ROLE_TEXT : TD_ROLE_TITLE, &text);
    pen.end_x = end_x;
    td_pen_put(&pen, TD_ROLE_TEXT, "  ");
    put_summary(app, &pen, summary_of(app, line));
    td_pen_pad(&pen, TD_ROLE_TEXT, end_x);
    td_text_fini(&text);
}

static int widest_name(const struct td_app *app, int limit)
{
    struct td_text text = {0};
    size_t width = strlen("THREAD");
    for (size_t i = 0; i < app->hangs.all.count; i++) {
        td_text_truncate(&text, 0);
        td_trace_add_thread_label(app->trace, app->hangs.all.items[i].suspect.thread, &text);
        width = TD_MAX(width, td_string_width(text.bytes) + (app->hangs.all.items[i].head != i));
    }
    td_text_fini(&text);
    return TD_MIN((int)width + 2, limit);
}

/* The cursor's row may be cut off, so its words are repeated below in full. */
static void draw_footer(struct td_app *app, struct td_box box)
{
    const struct td_line line = td_app_outline(app)->cursor;
    struct td_text text = {0};
    if (line.branch) {
        size_t followers = can_open(app, line) ? hang_at(app, line)->follower_count : 0;
        td_trace_add_thread_label(app->trace, hang_at(app, line)->suspect.thread, &text);
        td_text_printf(&text, ": %s.", summary_of(app, line));
        if (followers)
            td_text_printf(&text, " %zu other thread%s had a part in it, folded under it.", followers,
                           followers == 1 ? "" : "s");
        if (app->hangs.unexplained) {
            td_text_add(&text, " (");
            td_text_add_count(&text, (int64_t)app->hangs.unexplained);
            td_text_add(&text, " lesser suspects are not listed.)");
        }
    } else {
        td_hangs_add_verdict(app->trace, &text);
    }
    td_put_paragraph(td_box_below((struct td_box){box.x + 2, box.y, box.width - 4, box.height}, 1), TD_ROLE_TEXT,
                     text.bytes);
    td_text_fini(&text);
}

static void draw(struct td_app *app, struct td_box box)
{
    enum { FOOTER_ROWS = 4 };
    struct td_line *lines = td_alloc((size_t)box.height, sizeof *lines);
    size_t count = td_outline_window(td_app_outline(app),
                                     app->pane_lines = box.height - 1 - (box.height > 8 ? FOOTER_ROWS : 0), lines);
    int name_width = widest_name(app, box.width / 3);
    struct td_pen pen = td_pen_at(box, 0);
    struct td_text text = {0};

    td_text_printf(&text, " %*s%*s %-*s  WHAT HAPPENED", start_width(app), "START", LENGTH_WIDTH, "LENGTH", name_width,
                   "  THREAD");
    td_pen_put(&pen, TD_ROLE_HEADING, text.bytes);
    td_pen_pad(&pen, TD_ROLE_HEADING, pen.end_x);
    for (size_t i = 0; i < count; i++)
        draw_line(app, td_start_line(app, box, (int)i + 1, lines[i]), lines[i], name_width);
    if (!count && app->all_hangs.all.count)
        td_put_paragraph(td_box_below(box, 2), TD_ROLE_NOTICE,
                         "  The filter chooses among the threads that hung, and none of them passes.");
    else
        draw_footer(app, td_box_below(box, 1 + (int)count));
    td_text_fini(&text);
    free(lines);
}

static void subject_of(struct td_app *app, struct td_line line, struct td_subject *subject)
{
    const struct td_suspect *suspect = &hang_at(app, line)->suspect;
    const struct td_query query = {app->source, &td_schemas[TD_SWITCHES], TD_ONE_SPAN(suspect->span),
                                   .one_thread = true, .thread = suspect->thread};
    td_subject_of_query(app, &query, subject);
    *subject = (struct td_subject){suspect->thread, subject->wait, suspect->span, .is_stall = true};
}

static void enter(struct td_app *app, struct td_line line)
{
    (void)line;
    td_go_why(app, 0);
}

const struct td_pane td_hangs_pane = {
    "Hangs",
    {open_branch, key_of, can_open, add_text},
    NULL,
    draw,
    subject_of,
    enter,
    NULL,
    "{enter} explain  {stacks} stacks  {table} all threads  {switch-focus} timeline  {help} help",
    .legend = "  START, LENGTH    When the thread stopped answering, and for how long\n  WHAT HAPPENED    The main "
              "cause; the most suspect row is the first\n",
};
