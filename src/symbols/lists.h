/* symbols/lists.h: symbols that come as lines of text: Breakpad's files, and the maps that JITs write for perf. */
#ifndef TD_SYMBOLS_LISTS_H
#define TD_SYMBOLS_LISTS_H

#include "symbols/search.h"

/* Looks for the file that has this id. `name` is that of the PDB, or of the ELF file. Lookups count from the image's
 * start. */
void td_search_breakpad(const struct td_search *search, const char *name, const char *id);

#endif
