/* read/merge.h: puts a trace's events in time order, on every core.
 *
 * A reader divides its trace into pieces, such as buffers, and knows when each begins. Helper threads decode the
 * pieces into events, in that order and just ahead of need. The reader's own thread gets the events of all pieces,
 * merged: the earliest first and, on equal times, that of the lower rank. Only pieces that overlap in time are held. */
#ifndef TD_READ_MERGE_H
#define TD_READ_MERGE_H

#include "model/builder.h"

struct td_piece {
    uint64_t first_time; /* none of its events is earlier */
    uint64_t rank;
    size_t id; /* the reader's own */
};

typedef TD_VEC(struct td_piece) td_pieces;

/* Its memory is used again for later pieces. */
struct td_decoded {
    void *events; /* in time order; each starts with its time, a uint64_t */
    size_t count, capacity;
    TD_VEC(uint8_t) bytes; /* for what the events point into, if that is not the file */
};

struct td_merge {
    struct td_builder *builder;
    size_t event_size;
    /* Called on any thread. */
    void (*decode)(const void *context, size_t id, struct td_decoded *decoded);
    /* The events up to `end` are the piece's later ones, which may be looked at. */
    void (*take)(void *context, const void *events, size_t count, const void *end);
    void *context;
    unsigned first_percent, last_percent; /* of the indexing */
};

enum { TD_MERGED_PERCENT = 95 };

/* Sorts `pieces`. */
bool td_merge_run(const struct td_merge *merge, td_pieces *pieces, struct td_error *err);

/* Room for one more event, which counts once the caller adds to `count`. */
static inline void *td_decoded_next(struct td_decoded *decoded, size_t event_size)
{
    if (decoded->count == decoded->capacity)
        decoded->events = td_vec_grow(decoded->events, &decoded->capacity, decoded->count + 1, event_size);
    void *next = (uint8_t *)decoded->events + decoded->count * event_size;
    td_write_ahead(next);
    return next;
}

/* For a piece whose events may be out of order. Stable. */
void td_decoded_sort(struct td_decoded *decoded, size_t event_size);

#endif
