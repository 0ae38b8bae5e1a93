/* read/perf/tracepoints.c: the tracing data section, which holds the format text of each recorded tracepoint.
 * Kernels move fields and bits, so nothing here assumes an offset or a value. */
#include "read/perf/reader.h"

#include <event-parse.h>

enum { MAX_FORMAT_SIZE = 1 << 16, MAX_EXPRESSION_DEPTH = 16 };

static const struct tracepoint {
    const char *first_line;
    enum td_perf_role role;
    const char *fields[4];
} wanted[] = {
    {"name: sched_switch\n", TD_PERF_SWITCH, {"prev_pid", "prev_state", "next_pid"}},
    {"name: sched_waking\n", TD_PERF_WAKING, {"pid"}},
    {"name: sched_wakeup\n", TD_PERF_WAKEUP, {"pid"}},
    {"name: sched_wakeup_new\n", TD_PERF_WAKEUP_NEW, {"pid"}},
    {"name: block_bio_queue\n", TD_PERF_BLOCK_QUEUE, {"dev", "sector", "nr_sector"}},
    {"name: block_rq_issue\n", TD_PERF_BLOCK_ISSUE, {"dev", "sector", "nr_sector", "rwbs"}},
    {"name: block_rq_complete\n", TD_PERF_BLOCK_COMPLETE, {"dev", "sector", "nr_sector"}},
    {"name: irq_handler_entry\n", TD_PERF_IRQ_ENTRY, {"irq", "name"}},
    {"name: irq_handler_exit\n", TD_PERF_IRQ_EXIT, {"irq"}},
    {"name: softirq_entry\n", TD_PERF_SOFTIRQ_ENTRY, {"vec"}},
    {"name: softirq_exit\n", TD_PERF_SOFTIRQ_EXIT, {"vec"}},
};

/* By the letter that the kernel prints. Other letters only qualify these. */
static const struct {
    const char *letter, *reason;
    enum td_thread_state state;
} states[] = {
    {"X", "exit", TD_THREAD_GONE},
    {"Z", "exit", TD_THREAD_GONE},
    {"x", "exit", TD_THREAD_GONE},
    {"I", "idle", TD_THREAD_WAITING},
    {"N", "idle", TD_THREAD_WAITING},
    {"P", "parked", TD_THREAD_WAITING},
    {"T", "stopped", TD_THREAD_WAITING},
    {"t", "traced", TD_THREAD_WAITING},
    {"D", "uninterruptible", TD_THREAD_WAITING},
    {"S", "sleep", TD_THREAD_WAITING},
};

static struct td_perf_field field_of(struct tep_event *format, const char *name)
{
    const struct tep_format_field *field = tep_find_any_field(format, name);
    if (!field || field->offset < 0 || field->offset > UINT16_MAX || field->size < 0 || field->size > UINT16_MAX)
        return (struct td_perf_field){0};
    return (struct td_perf_field){(uint16_t)field->offset, (uint16_t)field->size, field->flags & TEP_FIELD_IS_DYNAMIC};
}

static const struct tep_print_flag_sym *find_letters(const struct tep_print_arg *argument, int depth)
{
    if (!argument || depth > MAX_EXPRESSION_DEPTH)
        return NULL;
    if (argument->type == TEP_PRINT_FLAGS)
        return argument->flags.flags;
    if (argument->type != TEP_PRINT_OP)
        return NULL;
    const struct tep_print_flag_sym *letters = find_letters(argument->op.left, depth + 1);
    return letters ? letters : find_letters(argument->op.right, depth + 1);
}

static void read_states(struct td_builder *builder, struct td_perf_event *event, const struct tep_event *format)
{
    const struct tep_print_flag_sym *letters = NULL;
    for (const struct tep_print_arg *argument = format->print_fmt.args; argument && !letters; argument = argument->next)
        letters = find_letters(argument, 0);

    for (size_t i = 0; i < TD_COUNT(states); i++) {
        for (const struct tep_print_flag_sym *letter = letters; letter; letter = letter->next) {
            uint64_t bits = letter->value && letter->str ? strtoull(letter->value, NULL, 0) : 0;
            event->state_bits |= bits;
            if (bits && strcmp(letter->str, states[i].letter) == 0 && event->state_count < TD_PERF_MAX_STATES)
                event->states[event->state_count++] =
                    (struct td_perf_state){bits, states[i].state, td_builder_text(builder, states[i].reason)};
        }
    }
    if (!event->state_bits) /* every kernel keeps its plain states in the low byte, and its preempted flag above */
        event->state_bits = UINT8_MAX;
}

static void bind_format(struct td_perf *perf, struct td_perf_event *event, struct tep_event *format,
                        const struct tracepoint *tracepoint)
{
    enum td_perf_role role = tracepoint->role;
    for (size_t i = 0; i < TD_COUNT(event->fields) && tracepoint->fields[i]; i++) {
        event->fields[i] = field_of(format, tracepoint->fields[i]);
        if (!event->fields[i].size || !(event->sample_type & PERF_SAMPLE_RAW))
            return;
    }
    event->flags = field_of(format, "common_flags");
    event->current_tid = field_of(format, "common_pid");
    if (role == TD_PERF_SWITCH) {
        event->subject = (struct td_perf_task_fields){field_of(format, "prev_pid"), field_of(format, "prev_comm"),
                                                      field_of(format, "prev_prio")};
        event->next = (struct td_perf_task_fields){field_of(format, "next_pid"), field_of(format, "next_comm"),
                                                   field_of(format, "next_prio")};
        event->state = field_of(format, "prev_state");
        read_states(perf->builder, event, format);
    } else {
        event->subject =
            (struct td_perf_task_fields){field_of(format, "pid"), field_of(format, "comm"), field_of(format, "prio")};
    }
    event->role = role;
    perf->has_switch_tracepoint |= role == TD_PERF_SWITCH;
    perf->has_waking |= role == TD_PERF_WAKING;
}

static void read_format(struct td_perf *perf, struct tep_handle *parser, struct td_cursor text, bool seen[])
{
    size_t which = 0;
    while (which < TD_COUNT(wanted) && !td_cursor_starts_with(text, wanted[which].first_line))
        which++;
    if (which == TD_COUNT(wanted) || seen[which] || text.left > MAX_FORMAT_SIZE)
        return;
    seen[which] = true;

    struct tep_event *format = NULL;
    tep_parse_format(parser, &format, (const char *)text.pos, text.left, "");
    for (size_t i = 0; format && i < perf->events.all.count; i++) {
        struct td_perf_event *event = &perf->events.all.items[i];
        if (event->type == PERF_TYPE_TRACEPOINT && event->config == (uint64_t)format->id) {
            bind_format(perf, event, format, &wanted[which]);
            return; /* a tracepoint that was recorded twice counts once */
        }
    }
}

static struct td_cursor read_block(struct td_cursor *data)
{
    return td_cursor_split(data, td_cursor_u64(data));
}

static void skip_preamble(struct td_cursor *data)
{
    td_cursor_skip(data, 10); /* the magic */
    td_cursor_text(data);     /* a version */
    td_cursor_skip(data, 6);  /* the byte order, and the sizes of a long and a page */
    for (int header = 0; header < 2; header++) {
        td_cursor_text(data);
        read_block(data);
    }
    for (uint32_t count = td_cursor_u32(data); count && !data->overrun; count--) /* ftrace's own events */
        read_block(data);
}

void td_perf_read_formats(struct td_perf *perf, struct td_cursor tracing_data)
{
    struct td_cursor *data = &tracing_data;
    struct tep_handle *parser = tep_alloc();
    bool seen[TD_COUNT(wanted)] = {false}, has_tracepoints = false;

    tep_set_loglevel(TEP_LOG_NONE);
    skip_preamble(data);
    for (uint32_t systems = td_cursor_u32(data); parser && systems && !data->overrun; systems--) {
        td_cursor_text(data);
        for (uint32_t count = td_cursor_u32(data); count && !data->overrun; count--)
            read_format(perf, parser, read_block(data), seen);
    }
    tep_free(parser);

    for (size_t i = 0; i < perf->events.all.count; i++)
        has_tracepoints |= perf->events.all.items[i].role == TD_PERF_OTHER_TRACEPOINT;
    if (has_tracepoints && data->overrun)
        td_builder_notice(perf->builder,
                          "The formats of its tracepoints, which perf writes last, are missing or not perf's, "
                          "so their switches and wakes cannot be read.");
}
