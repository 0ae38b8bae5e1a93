/* analysis/hangs.h: what in a trace deserves a look. Each suspect time is explained, those that turn out to be only
 * idleness are dropped, and those of one incident are put under the thread that suffered. */
#ifndef TD_ANALYSIS_HANGS_H
#define TD_ANALYSIS_HANGS_H

#include "analysis/rhythm.h"
#include "query/result.h"

struct td_hang {
    struct td_suspect suspect;
    enum td_cause_kind kind; /* of its main cause */
    int64_t summary;         /* a label */
    uint32_t head;           /* the hang that heads its incident: itself, or an earlier one */
    size_t follower_count;
};

/* The incidents, most suspect first, each head followed by the others of its incident. */
struct td_hangs {
    TD_VEC(struct td_hang) all;
    size_t unexplained; /* lesser suspects, beyond the most that are explained */
};

/* Looks at one thread, or at all if `thread` is TD_NONE, and at the times that overlap `selection`, if that is set. */
bool td_hangs_find(struct td_hangs *hangs, const struct td_clues *clues, uint32_t thread,
                   const struct td_spans *selection, struct td_error *err);
/* kept_hangs.c: the same for all threads and all time, from the cache if it can. Otherwise it needs `clues`. */
bool td_hangs_of_trace(struct td_hangs *hangs, struct td_source *source, struct td_clues *clues, struct td_error *err);
void td_hangs_fini(struct td_hangs *hangs);

/* Keeps the hangs whose thread passes the filter's clauses on the table `threads`. */
bool td_hangs_filter(struct td_hangs *hangs, struct td_source *source, const struct td_filter *filter,
                     struct td_error *err);
/* Appends a sentence for a trace in which no hang was found. */
void td_hangs_add_verdict(const struct td_trace *trace, struct td_text *text);
const char *td_evidence_name(enum td_evidence evidence);

#endif
