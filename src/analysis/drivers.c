/* analysis/drivers.c: gives the time that interrupts took from a run on the critical path to their drivers. */
#include "analysis/why.h"

struct theft {
    struct td_span span;
    uint32_t row;
};

struct search {
    const struct td_path *path;
    TD_VEC(struct theft) thefts;
};

static void check_interrupt(void *context, uint32_t row, const void *fields)
{
    struct search *search = context;
    const struct td_interrupt *interrupt = fields;
    const struct td_path *path = search->path;
    for (size_t i = td_path_find(path, interrupt->start_ns); i < path->segments.count; i++) {
        const struct td_segment *segment = &path->segments.items[i];
        const struct td_span span = td_span_clip((struct td_span){interrupt->start_ns, interrupt->end_ns},
                                                 (struct td_span){segment->start_ns, segment->end_ns});
        if (td_span_length(span) <= 0)
            break;
        if (segment->kind == TD_CAUSE_CPU && segment->cpu == interrupt->cpu)
            td_vec_push(&search->thefts, (struct theft){span, row});
    }
}

static int compare_thefts(const void *left, const void *right)
{
    const struct theft *a = left, *b = right;
    return a->span.start_ns != b->span.start_ns ? TD_COMPARE(a->span.start_ns, b->span.start_ns)
                                                : TD_COMPARE(b->row, a->row);
}

/* Moves the part of `rest` before `end_ns` to the path, as the run's own time or as an interrupt's. */
static void move_part(struct td_path *path, struct td_segment *rest, int64_t end_ns, uint32_t interrupt)
{
    if (end_ns <= rest->start_ns)
        return;
    struct td_segment part = *rest;
    part.end_ns = rest->start_ns = end_ns;
    part.driver = interrupt;
    part.kind = interrupt == TD_NONE ? part.kind : TD_CAUSE_INTERRUPT;
    td_vec_push(&path->segments, part);
}

/* An interrupt within another counts for the outer one. */
void td_path_split_interrupts(struct td_path *path, const struct td_trace *trace, struct td_span span)
{
    struct search search = {.path = path};
    td_trace_each(trace, TD_INTERRUPTS, span, check_interrupt, &search);
    if (!search.thefts.count)
        return;
    qsort(search.thefts.items, search.thefts.count, sizeof *search.thefts.items, compare_thefts);

    struct td_path whole = {.segments = path->segments};
    memset(&path->segments, 0, sizeof path->segments);
    for (size_t i = 0, next = 0; i < whole.segments.count; i++) {
        struct td_segment rest = whole.segments.items[i];
        for (; next < search.thefts.count && search.thefts.items[next].span.start_ns < rest.end_ns; next++) {
            move_part(path, &rest, search.thefts.items[next].span.start_ns, TD_NONE);
            move_part(path, &rest, search.thefts.items[next].span.end_ns, search.thefts.items[next].row);
        }
        move_part(path, &rest, rest.end_ns, TD_NONE);
    }
    td_path_fini(&whole);
    td_vec_free(&search.thefts);
}

uint32_t td_driver_name(const struct td_trace *trace, uint32_t interrupt)
{
    struct td_interrupt fields;
    td_table_load(&trace->tables[TD_INTERRUPTS], interrupt, &fields);
    uint32_t module = fields.frame < trace->frame_count ? trace->frames[fields.frame].module : 0;
    return module && module < trace->module_count ? trace->modules[module].name
           : fields.name                          ? fields.name
                                                  : fields.type;
}
