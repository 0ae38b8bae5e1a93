/* analysis/words.h: explanations in plain sentences. All text is appended, and is safe for a terminal. */
#ifndef TD_ANALYSIS_WORDS_H
#define TD_ANALYSIS_WORDS_H

#include "analysis/why.h"

/* "editor/ui stalled 612.0 ms. 89% of that, indexer was running rebuild_symbols.", and what else is known of that.
 * `is_stall` says that the time is known to be a hang, and not just any selection. */
void td_words_summary(const struct td_why *why, bool is_stall, struct td_text *text);
/* "waited on a lock; indexer was running rebuild_symbols" */
void td_words_brief(const struct td_why *why, struct td_text *text);
/* "running rebuild_symbols" */
void td_words_cause(const struct td_why *why, const struct td_cause *cause, struct td_text *text);
/* "held its CPU, priority 50" */
void td_words_competitor(const struct td_why *why, const struct td_competitor *competitor, struct td_text *text);
/* The function or module in which the owner mostly was. */
void td_words_place(const struct td_clues *clues, struct td_whereabouts where, struct td_text *text);

#endif
