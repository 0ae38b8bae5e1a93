/* analysis/readier.h: one step of wait analysis by hand: from a wait to the thread that ended it. */
#ifndef TD_ANALYSIS_READIER_H
#define TD_ANALYSIS_READIER_H

#include "analysis/clues.h"

struct td_readier {
    uint32_t thread;
    struct td_span span; /* the part of the wait that it can explain: only what came before the wake */
    bool inferred;
};

/* Fails, with the reason as a sentence, if no thread ended the wait. The thread that an interrupt landed on is not one.
 * The span keeps within `within`, if the wait overlaps that. */
bool td_readier_of(const struct td_clues *clues, uint32_t row, struct td_span within, struct td_readier *readier,
                   struct td_error *err);
/* Appends how a wait ended: "woken by editor/model 163", "woken by a timer", "never woken". */
void td_readier_add_story(const struct td_clues *clues, uint32_t row, struct td_text *text);
/* A switch's time off the CPU; or its run, if it has none. */
struct td_span td_switch_span(const struct td_trace *trace, uint32_t row);

#endif
