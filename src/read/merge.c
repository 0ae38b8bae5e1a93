#include "read/merge.h"

#include "base/sort.h"

enum { MOST_HELD_GB = 4 };

struct moment {
    uint64_t time, rank;
};

/* A piece that is being merged. */
struct head {
    struct moment next;
    const uint8_t *event, *end;
    struct td_decoded *decoded;
};

struct merger {
    const struct td_merge *merge;
    const td_pieces *pieces;
    TD_VEC(struct head) heap; /* the first has the earliest event */
    TD_VEC(struct td_decoded *) spare;
    uint64_t held_bytes;
};

static uint64_t time_of(const void *event)
{
    return *(const uint64_t *)event;
}

void td_decoded_sort(struct td_decoded *decoded, size_t event_size)
{
    uint8_t *unsorted = td_duplicate(decoded->events, decoded->count, event_size);
    uint64_t *times = td_resize(NULL, decoded->count, sizeof *times);
    uint32_t *order = td_resize(NULL, decoded->count, sizeof *order);
    for (uint32_t i = 0; i < decoded->count; i++) {
        times[i] = time_of(unsorted + i * event_size);
        order[i] = i;
    }
    td_sort(times, order, decoded->count);
    for (size_t i = 0; i < decoded->count; i++)
        memcpy((uint8_t *)decoded->events + i * event_size, unsorted + order[i] * event_size, event_size);
    free(unsorted);
    free(times);
    free(order);
}

static inline bool precedes(struct moment a, struct moment b)
{
    return a.time < b.time || (a.time == b.time && a.rank < b.rank);
}

static void add_head(struct merger *merger, struct head head)
{
    td_vec_push(&merger->heap, head);
    struct head *heads = merger->heap.items;
    size_t place = merger->heap.count - 1;
    for (; place && precedes(head.next, heads[(place - 1) / 2].next); place = (place - 1) / 2)
        heads[place] = heads[(place - 1) / 2];
    heads[place] = head;
}

static inline void replace_first(struct merger *merger, struct head head)
{
    struct head *heads = merger->heap.items;
    size_t place = 0;
    for (size_t child = 1; child < merger->heap.count; place = child, child = 2 * child + 1) {
        child += child + 1 < merger->heap.count && precedes(heads[child + 1].next, heads[child].next);
        if (!precedes(heads[child].next, head.next))
            break;
        heads[place] = heads[child];
    }
    heads[place] = head;
}

static uint64_t size_of(const struct merger *merger, const struct td_decoded *decoded)
{
    return decoded->capacity * merger->merge->event_size + decoded->bytes.capacity;
}

/* Hands over the first piece's events for as long as they are the earliest, and come before `limit`. */
static inline void take_stretch(struct merger *merger, struct moment limit)
{
    const struct td_merge *merge = merger->merge;
    struct head head = merger->heap.items[0];
    const uint8_t *first = head.event;
    size_t count = 0;

    for (size_t child = 1; child < TD_MIN(merger->heap.count, 3U); child++)
        limit = precedes(merger->heap.items[child].next, limit) ? merger->heap.items[child].next : limit;
    do {
        count++;
        head.event += merge->event_size;
    } while (head.event < head.end && precedes((struct moment){time_of(head.event), head.next.rank}, limit));
    merge->take(merge->context, first, count, head.end);

    if (head.event < head.end) {
        head.next.time = time_of(head.event);
    } else {
        merger->held_bytes -= size_of(merger, head.decoded);
        td_vec_push(&merger->spare, head.decoded);
        head = merger->heap.items[--merger->heap.count];
    }
    replace_first(merger, head);
}

static void decode_piece(const void *context, size_t step, void *slot)
{
    const struct merger *merger = context;
    struct td_decoded *decoded = slot;
    decoded->count = 0;
    merger->merge->decode(merger->merge->context, merger->pieces->items[step].id, decoded);
}

/* Keeps what is in `slot`, and leaves there the memory of a piece that is done. */
static void open_piece(struct merger *merger, struct td_decoded *slot, uint64_t rank)
{
    struct td_decoded *kept =
        merger->spare.count ? merger->spare.items[--merger->spare.count] : td_alloc(1, sizeof *kept);
    const struct td_decoded unused = *kept;
    const uint8_t *events = slot->events;
    *kept = *slot;
    *slot = unused;
    merger->held_bytes += size_of(merger, kept);
    add_head(merger,
             (struct head){{time_of(events), rank}, events, events + kept->count * merger->merge->event_size, kept});
}

static bool merge_piece(void *context, size_t step, void *slot, struct td_error *err)
{
    struct merger *merger = context;
    const struct td_piece *piece = &merger->pieces->items[step];
    uint64_t count = merger->pieces->count, before = merger->merge->first_percent;
    bool is_last = step + 1 == count;
    const struct moment limit = {is_last ? UINT64_MAX : piece[1].first_time, is_last ? UINT64_MAX : piece[1].rank};

    if (((struct td_decoded *)slot)->count)
        open_piece(merger, slot, piece->rank);
    if (merger->held_bytes >> 30 >= MOST_HELD_GB)
        return td_fail(err, TD_ERR_FORMAT, "more than %d GB of its buffers overlap in time", MOST_HELD_GB);
    while (merger->heap.count && (is_last || precedes(merger->heap.items[0].next, limit)))
        take_stretch(merger, limit);
    return td_builder_progress(merger->merge->builder, before * count + (merger->merge->last_percent - before) * step,
                               100 * count, err);
}

static void release(void *slot)
{
    struct td_decoded *decoded = slot;
    free(decoded->events);
    td_vec_free(&decoded->bytes);
}

static int compare_pieces(const void *left, const void *right)
{
    const struct td_piece *a = left, *b = right;
    if (a->first_time != b->first_time)
        return TD_COMPARE(a->first_time, b->first_time);
    return a->rank != b->rank ? TD_COMPARE(a->rank, b->rank) : TD_COMPARE(a->id, b->id);
}

bool td_merge_run(const struct td_merge *merge, td_pieces *pieces, struct td_error *err)
{
    const struct td_pipeline pipeline = {pieces->count, sizeof(struct td_decoded), decode_piece, merge_piece, release};
    struct merger merger = {.merge = merge, .pieces = pieces};
    if (pieces->count)
        qsort(pieces->items, pieces->count, sizeof *pieces->items, compare_pieces);
    bool ok = td_pipeline_run(&pipeline, merge->builder->pool, &merger, err);

    for (size_t i = 0; i < merger.heap.count + merger.spare.count; i++) {
        struct td_decoded *decoded =
            i < merger.heap.count ? merger.heap.items[i].decoded : merger.spare.items[i - merger.heap.count];
        release(decoded);
        free(decoded);
    }
    td_vec_free(&merger.heap);
    td_vec_free(&merger.spare);
    return ok;
}
