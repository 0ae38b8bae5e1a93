/* analysis/why.h: a thread's time, explained: its critical path, summed into causes, with those who were in the way. */
#ifndef TD_ANALYSIS_WHY_H
#define TD_ANALYSIS_WHY_H

#include "analysis/path.h"

/* A thread that held the CPU or the disk that a cause's thread was waiting for. */
struct td_competitor {
    uint32_t cause, thread;
    int64_t time_ns;
    int16_t priority;
    struct td_whereabouts where;
};

struct td_cause {
    enum td_cause_kind kind;
    uint32_t thread;
    uint32_t hop;    /* through which most of it was reached */
    uint32_t driver; /* a row of `interrupts`, if the thread's run was taken by those; otherwise TD_NONE */
    int64_t time_ns;
    size_t count; /* of the switches that it is spread over */
    uint32_t last_row;
    struct td_segment longest;
    struct td_whereabouts where;
    size_t first_competitor, competitor_count;
    int64_t contested_ns; /* how much of the time the competitors had */
    int64_t last_sample_ns;
    bool seems_to_spin;
};

enum td_state { TD_STATE_UNKNOWN, TD_STATE_RUNNING, TD_STATE_READY, TD_STATE_WAITING };

/* A zeroed one is empty. */
struct td_why {
    const struct td_clues *clues;
    struct td_span span; /* from the selection's start to its end */
    struct td_path path;
    size_t segment_count;
    TD_VEC(struct td_cause) causes;              /* largest first */
    TD_VEC(struct td_competitor) competitors;    /* by cause, largest first */
    struct td_whereabouts *hop_waits, *hop_runs; /* empty but for the hops of the outline */
};

/* How much of an explanation is wanted. Only the whole takes memory for each segment of the path. */
enum td_detail {
    TD_SKETCH, /* only the main cause and its first competitor get their stacks */
    TD_SUMMED,
    TD_WHOLE, /* the path keeps its segments */
};

struct td_question {
    uint32_t thread;
    const struct td_spans *selection; /* not empty */
    enum td_detail detail;
    void (*watch)(void *context, const struct td_segment *segment); /* if set, it is shown each one */
    void *context;
};

/* Filters play no part, so that none can hide a culprit. */
bool td_why_explain(struct td_why *why, const struct td_clues *clues, struct td_question question,
                    struct td_error *err);
void td_why_fini(struct td_why *why);

/* Fills the empty `hops` with those from the thread asked about to the thread of the main cause. */
void td_why_chain(const struct td_why *why, td_ids *hops);
/* A hop; or, unless `competitor` is TD_NONE, a thread that was in that hop's way. */
struct td_chain_line {
    uint32_t hop, competitor;
};

typedef TD_VEC(struct td_chain_line) td_chain_lines;

/* outline.c: appends the hops and competitors that matter, each under its parent, the largest first. */
void td_why_outline(const struct td_why *why, td_chain_lines *lines);
/* What a hop's thread mostly did, and where. */
enum td_state td_why_hop_state(const struct td_why *why, uint32_t hop);
struct td_whereabouts td_why_hop_where(const struct td_why *why, uint32_t hop);
const char *td_state_name(enum td_state state);
/* Makes the path of a whole explanation the source's table `path`. */
void td_why_publish(const struct td_why *why);

/* rivals.c: adds the competitors' times in the stretch at hand. `stacks` gets where those on the disk asked for it. */
void td_why_find_competitors(struct td_why *why, struct td_span span, struct td_map *ids, struct td_tally *stacks);
/* spin.c: whether the main cause looks like a spin. `leaves` counts each cause's samples by raw frame. */
bool td_why_seems_to_spin(const struct td_why *why, const struct td_tally *leaves, uint32_t owner);
/* drivers.c: takes the time of interrupts out of the path's runs. */
void td_path_split_interrupts(struct td_path *path, const struct td_trace *trace, struct td_span span);
/* The name of the driver that a row of `interrupts` belongs to, as a string of the trace. */
uint32_t td_driver_name(const struct td_trace *trace, uint32_t interrupt);

#endif
