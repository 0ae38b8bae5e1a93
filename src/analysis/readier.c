#include "analysis/readier.h"

#include "analysis/path.h"
#include "query/lacks.h"

static const char *device_name(enum td_cause_kind kind)
{
    switch (kind) {
    case TD_CAUSE_TIMER:
        return "a timer's";
    case TD_CAUSE_DISK:
    case TD_CAUSE_FAULT:
        return "the disk's";
    case TD_CAUSE_NETWORK:
        return "the network's";
    default:
        return "an";
    }
}

void td_readier_add_story(const struct td_clues *clues, uint32_t row, struct td_text *text)
{
    const struct td_trace *trace = &clues->source->trace;
    const struct td_switch wait = td_trace_switch(trace, row);
    enum td_wake_kind wake = td_source_wake(clues->source, wait.wake, wait.readier_stack);

    if (wake == TD_WAKE_INTERRUPT) {
        td_text_printf(text, "woken by %s interrupt", device_name(td_kind_of_wait(clues, &wait)));
    } else if (wake != TD_WAKE_NONE) {
        td_text_add(text, wake == TD_WAKE_INFERRED ? "likely woken by " : "woken by ");
        td_trace_add_thread_label(trace, wait.readier, text);
    } else if (wait.known & TD_PREEMPTED) {
        td_text_add(text, "preempted, not woken");
    } else {
        td_text_add(text, wait.known & TD_SAW_IN || !(wait.known & TD_KNOWN_WAIT) ? "woken, but by no event on record"
                                                                                  : "never woken");
    }
}

bool td_readier_of(const struct td_clues *clues, uint32_t row, struct td_span within, struct td_readier *readier,
                   struct td_error *err)
{
    const struct td_trace *trace = &clues->source->trace;
    const struct td_switch wait = td_trace_switch(trace, row);
    enum td_wake_kind wake = td_source_wake(clues->source, wait.wake, wait.readier_stack);

    if ((wake != TD_WAKE_THREAD && wake != TD_WAKE_INFERRED) || wait.readier >= trace->tables[TD_THREADS].count) {
        struct td_text story = {0};
        td_readier_add_story(clues, row, &story);
        if (wake == TD_WAKE_NONE && !td_trace_has(trace, TD_HAS_WAKES) && !(wait.known & TD_PREEMPTED))
            td_error_set(err, TD_ERR_USAGE, "No wakes on record, and timing points to no one. Record with: %s",
                         td_trace_text(trace, trace->facts.recipe));
        else
            td_error_set(err, TD_ERR_USAGE, "No thread to go to: it was %s.", story.bytes);
        td_text_fini(&story);
        return false;
    }
    *readier = (struct td_readier){wait.readier, {wait.wait_ns, wait.ready_ns}, wake == TD_WAKE_INFERRED};
    if (td_span_length(td_span_clip(readier->span, within)) > 0)
        readier->span.start_ns = TD_MAX(wait.wait_ns, within.start_ns);
    if (td_span_length(readier->span) > 0)
        return true;

    /* The wake overtook the switch-out, so the readier's run up to it is all that there is to see. */
    const struct td_track track = td_track_of_thread(trace, wait.readier);
    size_t position = td_track_find(&track, wait.ready_ns - 1);
    int64_t run_ns =
        position < track.count ? td_trace_switch(trace, td_track_row(&track, position)).in_ns : wait.ready_ns;
    readier->span.start_ns = TD_MIN(run_ns, wait.ready_ns - TD_US);
    return true;
}

struct td_span td_switch_span(const struct td_trace *trace, uint32_t row)
{
    const struct td_switch found = td_trace_switch(trace, row);
    return found.in_ns > found.wait_ns ? (struct td_span){found.wait_ns, found.in_ns}
                                       : (struct td_span){found.in_ns, found.end_ns};
}
