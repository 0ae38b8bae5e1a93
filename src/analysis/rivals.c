/* analysis/rivals.c: who held the CPU or the disk that the critical path was waiting for. */
#include "analysis/why.h"

struct contest {
    struct td_why *why;
    struct td_map *ids; /* of the competitors, by cause and thread */
    struct td_tally *stacks;
    size_t *positions;       /* where in each CPU's track it last looked */
    struct td_map own_disks; /* the disks that each thread used, by thread and disk */
};

static uint32_t add_time(struct contest *contest, const struct td_segment *segment, uint32_t thread, int64_t time_ns)
{
    uint32_t *id = td_map_at(contest->ids, td_pair(segment->cause, thread));
    if (*id == TD_NONE) {
        *id = (uint32_t)contest->why->competitors.count;
        td_vec_push(&contest->why->competitors,
                    (struct td_competitor){segment->cause, thread, .priority = TD_NO_PRIORITY});
    }
    contest->why->competitors.items[*id].time_ns += time_ns;
    return *id;
}

static int64_t overlap(const struct td_segment *segment, int64_t start_ns, int64_t end_ns)
{
    return td_span_length(
        td_span_clip((struct td_span){start_ns, end_ns}, (struct td_span){segment->start_ns, segment->end_ns}));
}

static void add_cpu_holders(struct contest *contest, const struct td_segment *segment)
{
    const struct td_trace *trace = &contest->why->clues->source->trace;
    const struct td_track track = td_track_of_cpu(trace, (uint32_t)segment->cpu);
    for (size_t i = td_track_find_near(&track, segment->start_ns, &contest->positions[segment->cpu]); i < track.count;
         i++) {
        const struct td_switch holder = td_trace_switch(trace, td_track_row(&track, i));
        if (holder.in_ns >= segment->end_ns)
            break;
        int64_t time_ns = overlap(segment, holder.in_ns, holder.end_ns);
        uint32_t id =
            time_ns && holder.thread != segment->thread ? add_time(contest, segment, holder.thread, time_ns) : TD_NONE;
        if (id != TD_NONE)
            contest->why->competitors.items[id].priority = holder.priority;
    }
}

static void note_own_disk(void *context, uint32_t row, const void *fields)
{
    struct contest *contest = context;
    const struct td_operation *request = fields;
    (void)row;
    *td_map_at(&contest->own_disks, td_pair(request->thread, request->disk)) = 0;
    *td_map_at(&contest->own_disks, td_pair(request->thread, TD_NONE)) = 0;
}

/* A request holds the disk only while it is served; the time that it queues is another request's. */
static void add_request(void *context, uint32_t row, const void *fields)
{
    struct contest *contest = context;
    const struct td_operation *request = fields;
    const struct td_path *path = &contest->why->path;
    const struct td_source *source = contest->why->clues->source;
    int64_t start_ns = request->service_ns == TD_NULL ? request->start_ns : request->end_ns - request->service_ns;
    (void)row;

    for (size_t i = td_path_find(path, start_ns);
         i < path->segments.count && path->segments.items[i].start_ns < request->end_ns; i++) {
        const struct td_segment *segment = &path->segments.items[i];
        if (!td_kind_is_storage(segment->kind) || request->thread == segment->thread || request->thread == TD_NONE ||
            request->thread == source->trace.facts.idle_thread)
            continue;
        bool used_any = td_map_get(&contest->own_disks, td_pair(segment->thread, TD_NONE)) != TD_NONE;
        if (used_any && td_map_get(&contest->own_disks, td_pair(segment->thread, request->disk)) == TD_NONE)
            continue;
        int64_t time_ns = overlap(segment, start_ns, request->end_ns);
        if (time_ns)
            td_tally_add(contest->stacks, add_time(contest, segment, request->thread, time_ns),
                         td_source_stack(source, request->stack), time_ns);
    }
}

void td_why_find_competitors(struct td_why *why, struct td_span span, struct td_map *ids, struct td_tally *stacks)
{
    const struct td_trace *trace = &why->clues->source->trace;
    struct contest contest = {why, ids, stacks, .positions = td_alloc(trace->facts.cpus, sizeof(size_t))};
    bool any_disk_wait = false;

    for (size_t i = 0; i < why->path.segments.count; i++) {
        const struct td_segment *segment = &why->path.segments.items[i];
        any_disk_wait |= td_kind_is_storage(segment->kind);
        if (segment->kind >= TD_CAUSE_PREEMPTED && segment->kind <= TD_CAUSE_AFFINITY &&
            (uint32_t)segment->cpu < trace->facts.cpus)
            add_cpu_holders(&contest, segment);
    }
    if (any_disk_wait) {
        td_trace_each(trace, TD_DISK, span, note_own_disk, &contest);
        td_trace_each(trace, TD_DISK, span, add_request, &contest);
    }
    td_map_fini(&contest.own_disks);
    free(contest.positions);
}
