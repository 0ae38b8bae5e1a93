#include "analysis/evidence.h"

enum {
    /* How long before a stall, or a wake, an event may come and still be told with it. */
    INPUT_LEAD_NS = 100 * TD_MS,
    PACKET_LEAD_NS = 2 * TD_MS,
};

/* In the order in which they are asked. One that needs a path says nothing without it. */
static const struct source {
    enum td_table_id table;
    const char *noun;
    bool needs_path;
} sources[] = {
    {TD_FILES, "file", true},      {TD_REGISTRY, "key", true}, {TD_FAULTS, "file", true},    {TD_DISK, "file", true},
    {TD_DRIVERS, "driver", false}, {TD_FILES, "call", false},  {TD_SYSCALLS, "call", false},
};

static const struct td_trace *trace_of(const struct td_why *why)
{
    return &why->clues->source->trace;
}

static void add_string(const struct td_why *why, const char *before, uint32_t string, struct td_text *text)
{
    td_text_add(text, string ? before : "");
    td_text_add_clean(text, td_trace_text(trace_of(why), string));
}

static struct td_span longest_stretch(const struct td_why *why)
{
    return (struct td_span){why->causes.items->longest.start_ns, why->causes.items->longest.end_ns};
}

/* The operation that a thread spent most of the main cause's longest stretch in. Of nested ones, the innermost. */
struct search {
    struct td_span stretch;
    uint32_t thread;
    const struct source *source;
    struct td_operation best;
    bool found;
};

static void check_operation(void *context, uint32_t row, const void *fields)
{
    struct search *search = context;
    const struct td_operation *operation = fields;
    int64_t time_ns =
        td_span_length(td_span_clip((struct td_span){operation->start_ns, operation->end_ns}, search->stretch));
    (void)row;
    if (operation->thread == search->thread && (operation->path || !search->source->needs_path) && time_ns > 0 &&
        time_ns * 2 >= td_span_length(search->stretch) &&
        (!search->found || operation->start_ns > search->best.start_ns)) {
        search->best = *operation;
        search->found = true;
    }
}

/* A file or a key may be that of any thread on the way to the cause. A bare call is told only of its own thread. */
static struct search find_operation(const struct td_why *why, bool only_paths)
{
    struct search search = {.stretch = longest_stretch(why)};
    int64_t middle_ns = search.stretch.start_ns + td_span_length(search.stretch) / 2;
    for (size_t i = 0; i < TD_COUNT(sources) && !search.found && (sources[i].needs_path || !only_paths); i++) {
        search.source = &sources[i];
        for (uint32_t hop = why->causes.items->hop; hop != TD_NONE && !search.found;
             hop = sources[i].needs_path ? why->path.hops.items[hop].parent : TD_NONE) {
            search.thread = why->path.hops.items[hop].thread;
            td_trace_each(trace_of(why), sources[i].table, (struct td_span){middle_ns, middle_ns + 1}, check_operation,
                          &search);
        }
    }
    return search;
}

static void add_routine(const struct td_why *why, uint32_t raw_frame, struct td_text *text)
{
    const struct td_names *names = &why->clues->source->names;
    const struct td_named_frame *frame =
        &names->frames[raw_frame < trace_of(why)->frame_count ? names->frame_of_raw[raw_frame] : 0];
    td_text_add_clean(text, td_names_text(names, frame->has_symbol || !frame->module ? frame->text : frame->module));
}

static void add_operation(const struct td_why *why, const struct search *search, struct td_text *text)
{
    const struct td_operation *operation = &search->best;
    bool has_subject = search->source->needs_path || search->source->table == TD_DRIVERS || !operation->type;
    if (search->source->needs_path)
        add_string(why, "", operation->path, text);
    else if (has_subject)
        add_routine(why, operation->frame, text);
    add_string(why, has_subject ? " (" : "", operation->type, text);
    td_text_add(text, has_subject && operation->type ? ", " : " (");
    if (!search->source->needs_path && search->source->table == TD_FILES && operation->value != TD_NULL)
        td_text_printf(text, "fd %d, ", (int)operation->value);
    td_text_add_duration(text, operation->end_ns - operation->start_ns);
    add_string(why, ", ", operation->status, text);
    td_text_add(text, operation->known & TD_SAW_END ? ")" : ", unfinished)");
}

/* The last of some notes that are a process's or a thread's. */
struct notes {
    uint32_t process, thread;
    struct td_span covered; /* nearly all of which they must last */
    struct td_note last;
    size_t count;
};

static void check_note(void *context, uint32_t row, const void *fields)
{
    struct notes *notes = context;
    const struct td_note *note = fields;
    (void)row;
    if ((notes->process != TD_NONE && note->process != notes->process) ||
        (notes->thread != TD_NONE && note->thread != notes->thread) ||
        td_span_length(td_span_clip((struct td_span){note->start_ns, note->end_ns}, notes->covered)) * 10 <
            td_span_length(notes->covered) * 9)
        return;
    if (!notes->count++ || note->start_ns >= notes->last.start_ns)
        notes->last = *note;
}

/* What the waiting thread's process got as the wait ended. */
static void add_packet(const struct td_why *why, struct td_text *text)
{
    const struct td_cause *main = why->causes.items;
    int64_t end_ns = longest_stretch(why).end_ns;
    struct notes notes = {td_trace_thread(trace_of(why), main->thread).process, .thread = TD_NONE};
    if (main->kind != TD_CAUSE_NETWORK || notes.process == TD_NONE)
        return;
    td_trace_each(trace_of(why), TD_NET, (struct td_span){end_ns - PACKET_LEAD_NS, end_ns + PACKET_LEAD_NS}, check_note,
                  &notes);
    if (!notes.count || !notes.last.detail)
        return;
    add_string(why, " As the wait ended, its process had: ", notes.last.extra, text);
    add_string(why, " ", notes.last.type, text);
    add_string(why, ", peer ", notes.last.detail, text);
    td_text_add(text, ".");
}

void td_evidence_add(const struct td_why *why, struct td_text *text)
{
    enum td_cause_kind kind = why->causes.items->kind;
    const struct search search = find_operation(why, kind >= TD_CAUSE_PREEMPTED && kind <= TD_CAUSE_THROTTLED);
    if (search.found) {
        td_text_printf(text, " The %s: ", search.source->noun);
        add_operation(why, &search, text);
        td_text_add(text, ".");
    }
    add_packet(why, text);
}

void td_evidence_add_brief(const struct td_why *why, struct td_text *text)
{
    const struct search search = find_operation(why, true);
    if (search.found) {
        td_text_add(text, ": ");
        add_operation(why, &search, text);
    }
}

void td_evidence_add_setting(const struct td_why *why, struct td_text *text)
{
    struct notes marks = {TD_NONE, .thread = TD_NONE},
                 regions = {TD_NONE, why->path.hops.items->thread, .covered = why->span};
    int64_t start_ns = why->span.start_ns, middle_ns = start_ns + td_span_length(why->span) / 2;
    td_trace_each(trace_of(why), TD_MARKS, (struct td_span){start_ns - INPUT_LEAD_NS, start_ns + 1}, check_note,
                  &marks);
    td_trace_each(trace_of(why), TD_REGIONS, (struct td_span){middle_ns, middle_ns + 1}, check_note, &regions);
    if (marks.count) {
        td_text_add(text, " It began ");
        if (start_ns > marks.last.start_ns)
            td_text_add_duration(text, start_ns - marks.last.start_ns);
        add_string(why, start_ns > marks.last.start_ns ? " after the " : "with the ", marks.last.type, text);
        add_string(why, " \"", marks.last.name, text);
        td_text_add(text, marks.last.name ? "\"." : ".");
    }
    if (regions.count && regions.last.name) {
        add_string(why, " It lay in the region \"", regions.last.name, text);
        td_text_add(text, "\".");
    }
}
