/* analysis/evidence.h: what the tables outside the scheduler add to an explanation. Each appends nothing if they have
 * nothing to say. The text is safe for a terminal. */
#ifndef TD_ANALYSIS_EVIDENCE_H
#define TD_ANALYSIS_EVIDENCE_H

#include "analysis/why.h"

/* " The file: notes.txt (fsync, 1.2 s, SUCCESS).", or the key, the driver or the call; and what came over the network.
 */
void td_evidence_add(const struct td_why *why, struct td_text *text);
/* ": notes.txt (fsync, 1.2 s, SUCCESS)" */
void td_evidence_add_brief(const struct td_why *why, struct td_text *text);
/* The input or mark that came just before the stall, and the region that it lay in. */
void td_evidence_add_setting(const struct td_why *why, struct td_text *text);

#endif
