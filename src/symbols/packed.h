/* symbols/packed.h: the names in a pack: those of the very addresses that its trace has. docs/symbols.md has the
 * format. */
#ifndef TD_SYMBOLS_PACKED_H
#define TD_SYMBOLS_PACKED_H

#include "symbols/search.h"

#define TD_PACKED_NAMES "tracedig-names.jsonl"

struct td_packed *td_packed_read(struct td_cursor file);
void td_packed_free(struct td_packed *packed);
/* Why the pack's names cannot be used, or NULL. */
const char *td_packed_trouble(const struct td_packed *packed);
/* Names the module's lookups as the pack does. False if it has no names for it. */
bool td_search_packed(const struct td_search *search);

void td_packed_add_heading(struct td_text *text);
/* Appends nothing if no lookup has a name. */
void td_packed_add_module(const struct td_trace *trace, const struct td_module *module,
                          const struct td_findings *findings, struct td_text *text);

#endif
