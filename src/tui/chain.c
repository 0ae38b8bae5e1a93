/* tui/chain.c: the pane that explains one thread's time: the sentence, the hops as a tree, and the stacks of one hop.
 */
#include "analysis/readier.h"
#include "analysis/words.h"
#include "query/lacks.h"
#include "tui/app.h"
#include "tui/stack_box.h"

enum { TIME_WIDTH = 11, STATE_WIDTH = 9, DEEPEST_INDENT = 8 };

static const struct td_chain_line *line_at(const struct td_app *app, struct td_line line)
{
    return &app->chain.items[line.position];
}

static const struct td_competitor *competitor_of(const struct td_app *app, const struct td_chain_line *line)
{
    return line->competitor == TD_NONE ? NULL : &app->why.competitors.items[line->competitor];
}

static uint32_t thread_of(const struct td_app *app, const struct td_chain_line *line)
{
    return competitor_of(app, line) ? competitor_of(app, line)->thread : app->why.path.hops.items[line->hop].thread;
}

static bool open_branch(struct td_app *app, struct td_branch *branch, struct td_error *err)
{
    if (!td_app_need_why(app, err))
        return false;
    app->chain.count = 0;
    if (app->why.causes.count)
        td_why_outline(&app->why, &app->chain);
    branch->count = app->chain.count;
    return true;
}

static uint64_t key_of(const struct td_app *app, struct td_line line)
{
    return td_pair(app->why.path.hops.items[line_at(app, line)->hop].depth +
                       (line_at(app, line)->competitor != TD_NONE),
                   thread_of(app, line_at(app, line)));
}

static struct td_whereabouts where_of(const struct td_app *app, const struct td_chain_line *line)
{
    return competitor_of(app, line) ? competitor_of(app, line)->where : td_why_hop_where(&app->why, line->hop);
}

static void add_text(const struct td_app *app, struct td_line line, struct td_text *text)
{
    td_trace_add_thread_label(app->trace, thread_of(app, line_at(app, line)), text);
    td_text_add(text, " ");
    td_words_place(&app->clues, where_of(app, line_at(app, line)), text);
}

struct layout {
    int name_width, place_width;
    struct td_bins bins;
};

static void add_name(const struct td_app *app, const struct td_chain_line *line, struct td_text *text)
{
    const struct td_hop *hop = &app->why.path.hops.items[line->hop];
    size_t depth = hop->depth + (line->competitor != TD_NONE);
    td_text_repeat(text, " ", depth ? TD_MIN(depth - 1, DEEPEST_INDENT) : 0);
    td_text_add(text, depth ? td_glyph(app, "└ ", "`-") : "");
    td_trace_add_thread_label(app->trace, thread_of(app, line), text);
    td_text_add(text, hop->inferred && line->competitor == TD_NONE ? "?" : "");
}

static struct layout lay_out(struct td_app *app, int width)
{
    struct layout layout = {(int)strlen("THREAD"), (int)strlen("IN"), {app->why.span, 0}};
    struct td_text text = {0};
    for (size_t i = 0; i < app->chain.count; i++) {
        td_text_truncate(&text, 0);
        add_name(app, &app->chain.items[i], &text);
        layout.name_width = TD_MAX(layout.name_width, (int)td_string_width(text.bytes));
        td_text_truncate(&text, 0);
        td_words_place(&app->clues, where_of(app, &app->chain.items[i]), &text);
        layout.place_width = TD_MAX(layout.place_width, (int)td_string_width(td_text_get(&text)));
    }
    int room = TD_MAX(width - TIME_WIDTH - STATE_WIDTH - 4, 8);
    layout.name_width = TD_MIN(layout.name_width, room / 2);
    layout.place_width = TD_MIN(layout.place_width, TD_MAX(room - layout.name_width - width / 12, 4));
    layout.bins.count = (size_t)TD_MAX(room - layout.name_width - layout.place_width, 1);
    td_text_fini(&text);
    return layout;
}

static void draw_lane(const struct td_app *app, struct td_pen *pen, const struct layout *layout, uint32_t thread)
{
    const struct td_lane lane = {.kind = TD_LANE_THREAD, .id = thread};
    struct td_cell *cells = td_alloc(layout->bins.count, sizeof *cells);
    struct td_timeline timeline;
    struct td_picture picture = {.lane_count = 0};
    struct td_error err;
    pen->over = TD_ROLE_TEXT;
    if (td_timeline_init(&timeline, app->source, td_plot_for(td_graph_find("threads"), app->trace), NULL, false,
                         &err) &&
        td_timeline_fill(&timeline, &lane, 1, layout->bins, &picture, &err)) {
        td_lane_draw((struct td_lane_line){&timeline, &picture, 0, 0, 1, app->ascii}, cells);
        td_put_cells(pen, cells, layout->bins.count);
    }
    td_picture_fini(&picture);
    td_timeline_fini(&timeline);
    free(cells);
}

static const char *what_it_held(const struct td_app *app, const struct td_competitor *competitor)
{
    return td_kind_is_storage(app->why.causes.items[competitor->cause].kind) ? "had disk" : "had CPU";
}

static void draw_line(struct td_app *app, struct td_pen pen, const struct td_chain_line *line,
                      const struct layout *layout)
{
    const struct td_competitor *competitor = competitor_of(app, line);
    bool is_cause = !competitor && line->hop == app->why.causes.items[0].hop;
    struct td_text text = {0};

    add_name(app, line, &text);
    td_put_cell(app, &pen, is_cause ? TD_ROLE_TITLE : TD_ROLE_TEXT, &text, layout->name_width);
    td_text_add_duration(&text, competitor ? competitor->time_ns : app->why.path.hops.items[line->hop].time_ns);
    td_put_cell(app, &pen, TD_ROLE_VALUE, &text, -TIME_WIDTH);
    td_text_printf(&text, " %s",
                   competitor ? what_it_held(app, competitor) : td_state_name(td_why_hop_state(&app->why, line->hop)));
    td_put_cell(app, &pen, TD_ROLE_TEXT, &text, STATE_WIDTH + 1);
    td_words_place(&app->clues, where_of(app, line), &text);
    td_put_name(app, &pen, is_cause ? TD_ROLE_TITLE : TD_ROLE_TEXT, &text, layout->place_width);
    td_pen_put(&pen, TD_ROLE_TEXT, " ");
    draw_lane(app, &pen, layout, thread_of(app, line));
    td_text_fini(&text);
}

static void draw_headings(const struct td_app *app, struct td_pen pen, const struct layout *layout)
{
    int decimals = td_decimals_for(td_span_length(app->why.span) / 10);
    struct td_text text = {0};
    td_text_printf(&text, " %-*s%*s %-*s%-*s ", layout->name_width, "THREAD", TIME_WIDTH, "TIME", STATE_WIDTH, "STATE",
                   layout->place_width, "IN");
    size_t headings = text.length;
    td_text_add_time(&text, app->why.span.start_ns, decimals, td_source_clock(app->source));
    td_text_truncate(&text, (int)text.length > pen.end_x - pen.x ? headings : text.length);
    td_pen_put(&pen, TD_ROLE_HEADING, text.bytes);
    td_text_truncate(&text, 0);
    td_text_add_time(&text, app->why.span.end_ns, decimals, td_source_clock(app->source));
    td_text_truncate(&text, pen.end_x - pen.x > (int)text.length + 1 ? text.length : 0);
    td_text_add(&text, " ");
    td_put_cell(app, &pen, TD_ROLE_HEADING, &text, pen.x - pen.end_x);
    td_text_fini(&text);
}

/* A waiting hop shows its own wake. Any other shows the one that it sent to the hop above it. */
static void draw_wake(const struct td_app *app, struct td_box box, const struct td_chain_line *line)
{
    const struct td_hop *hop = &app->why.path.hops.items[line->hop];
    bool waits = td_why_hop_state(&app->why, line->hop) == TD_STATE_WAITING;
    uint32_t row = waits                    ? hop->longest_wait
                   : hop->parent == TD_NONE ? TD_NONE
                                            : app->why.path.hops.items[hop->parent].longest_wait;
    const struct td_switch wait = td_trace_switch(app->trace, row);
    struct td_text title = {0};
    if (row == TD_NONE || line->competitor != TD_NONE || (!waits && wait.readier != hop->thread))
        return;

    if (waits) {
        td_readier_add_story(&app->clues, row, &title);
    } else {
        td_text_add(&title, hop->inferred ? "likely woke " : "woke ");
        td_trace_add_thread_label(app->trace, wait.thread, &title);
    }
    if (wait.wake != TD_WAKE_NONE && (int)title.length + 20 < box.width) {
        td_text_add(&title, " at ");
        td_text_add_time(&title, wait.ready_ns, 4, td_source_clock(app->source));
    }
    const struct td_schema *switches = &td_schemas[TD_SWITCHES];
    td_stack_box_draw(app, box, &title, td_source_stack(app->source, wait.readier_stack),
                      td_lack_of(app->trace, switches, td_schema_column(switches, "readier_stack")));
    td_text_fini(&title);
}

static void draw_stacks(const struct td_app *app, struct td_box box, const struct td_chain_line *line)
{
    const struct td_switch wait = td_trace_switch(app->trace, app->why.path.hops.items[line->hop].longest_wait);
    enum td_state state = td_why_hop_state(&app->why, line->hop);
    const struct td_schema *schema =
        &td_schemas[state == TD_STATE_WAITING && !competitor_of(app, line) ? TD_SWITCHES : TD_SAMPLES];
    struct td_text title = {0};

    td_trace_add_thread_name(app->trace, thread_of(app, line), &title);
    td_text_add(&title, ", ");
    if (competitor_of(app, line)) {
        td_words_competitor(&app->why, competitor_of(app, line), &title);
    } else {
        td_text_add(&title, td_state_name(state));
        if (state == TD_STATE_WAITING && wait.reason)
            td_text_printf(&title, " (%s)", td_trace_text(app->trace, wait.reason));
    }
    td_stack_box_draw(app, (struct td_box){box.x, box.y, box.width / 2, box.height}, &title, where_of(app, line).stack,
                      td_lack_of(app->trace, schema, td_schema_column(schema, "stack")));
    draw_wake(app, (struct td_box){box.x + box.width / 2, box.y, box.width - box.width / 2, box.height}, line);
    td_text_fini(&title);
}

static void draw_trail(const struct td_app *app, struct td_pen pen)
{
    const td_ids *trail = &app->view.trail;
    struct td_text text = {0};
    for (size_t i = 0; i <= trail->count; i++) {
        uint32_t thread = i < trail->count ? trail->items[i] : app->view.subject;
        const struct td_life life = td_trace_thread(app->trace, thread);
        td_text_add(&text, i ? " > " : " ");
        if (life.name)
            td_text_add_clean(&text, td_trace_text(app->trace, life.name));
        else
            td_trace_add_thread_label(app->trace, thread, &text);
    }
    td_put_cell(app, &pen, TD_ROLE_VALUE, &text, pen.end_x);
    td_text_fini(&text);
}

static void draw(struct td_app *app, struct td_box box)
{
    enum { LEAST_STACK_ROWS = 5, MOST_SENTENCE_ROWS = 4 };
    struct td_text hint = {0};
    if (!app->chain.count) {
        td_app_add_hints(app, "  Put the cursor on a hang, a thread or a wait, and press {why}.", &hint);
        td_put_paragraph(td_box_below(box, 1), TD_ROLE_NOTICE, hint.bytes);
        td_text_fini(&hint);
        return;
    }
    if (app->view.trail.count) {
        draw_trail(app, td_pen_at(box, 0));
        box = td_box_below(box, 1);
    }
    const struct td_box sentence = {1, box.y, box.width - 2,
                                    TD_CLAMP(box.height - 3, 1, TD_MAX(MOST_SENTENCE_ROWS, box.height * 2 / 5))};
    int sentence_rows = td_put_paragraph(sentence, TD_ROLE_TITLE, app->why_summary.bytes);
    box = td_box_below(box, TD_MIN(sentence_rows, sentence.height));

    const struct layout layout = lay_out(app, box.width);
    struct td_line *lines = td_alloc((size_t)box.height, sizeof *lines);
    app->pane_lines =
        box.height - 1 - (box.height >= LEAST_STACK_ROWS + 3 ? TD_MAX(LEAST_STACK_ROWS, box.height / 3) : 0);
    size_t count = td_outline_window(td_app_outline(app), app->pane_lines, lines);
    draw_headings(app, td_pen_at(box, 0), &layout);
    for (size_t i = 0; i < count; i++)
        draw_line(app, td_start_line(app, box, (int)i + 1, lines[i]), line_at(app, lines[i]), &layout);
    draw_stacks(app, td_box_below(box, 1 + (int)count), line_at(app, td_app_outline(app)->cursor));
    free(lines);
}

static void subject_of(struct td_app *app, struct td_line line, struct td_subject *subject)
{
    const struct td_chain_line *here = line_at(app, line);
    const struct td_hop *hop = &app->why.path.hops.items[here->hop];
    bool waits = !competitor_of(app, here) && hop->states.wait_ns * 10 >= hop->time_ns;
    *subject = (struct td_subject){thread_of(app, here), waits ? hop->longest_wait : TD_NONE, hop->extent,
                                   .is_stall = !line.position && app->view.is_stall};
}

/* Opens the hop in the stack tree, and in the table too, so that each claim can be checked by hand. */
static void enter(struct td_app *app, struct td_line line)
{
    const struct td_chain_line *here = line_at(app, line);
    struct td_view *view = &app->view;
    bool waits = !competitor_of(app, here) && td_why_hop_state(&app->why, here->hop) != TD_STATE_RUNNING;
    struct td_spans spans = {0};
    struct td_error err;
    size_t error_at;

    if (!td_app_check(app, td_app_find_hop(app, here->hop, &spans, &err), &err))
        return;
    td_remember_view(app);
    td_app_select(app, (struct td_span){0});
    td_vec_free(&view->selection);
    view->selection = spans;
    td_app_set_filter(app, "", &error_at, &err);
    view->only_thread = thread_of(app, here);
    view->tree = &td_tree_presets[waits];
    view->pane = waits && !td_trace_has(app->trace, TD_HAS_WAIT_STACKS) ? TD_FOCUS_TABLE : TD_FOCUS_STACKS;
    td_view_reset_outline(view, TD_FOCUS_STACKS);
    td_view_use_preset(view, td_preset_find(waits ? "waits" : "cpu-sampled"));
    view->opens_hot_path = true;
}

const struct td_pane td_chain_pane = {
    "Chain",
    {open_branch, key_of, td_line_stays_shut, add_text},
    NULL,
    draw,
    subject_of,
    enter,
    NULL,
    "{enter} this hop's stacks  {readier} go to its readier  {details} details  {back} back",
    .legend = "  THREAD           Each waited for the one under it; a ? marks one that is inferred\n  TIME             "
              "Its part of the selection\n"
              "  STATE, IN        What it mostly did then, and in which function\n  +5               How many frames "
              "of a stack did not fit\n",
};
