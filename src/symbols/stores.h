/* symbols/stores.h: looks for a file in the trace's archive, beside the trace, and along the symbol path. */
#ifndef TD_SYMBOLS_STORES_H
#define TD_SYMBOLS_STORES_H

#include "symbols/search.h"

/* A store keeps it as FOLDER/KEY/FILE. All three are single names that were found safe. */
struct td_store_key {
    const char *folder, *key, *file;
};

/* Whether a name from a trace can be one part of a path or a URL. */
bool td_is_safe_name(const char *name);
bool td_search_stores(const struct td_search *search, struct td_wanted *wanted, struct td_store_key key);
/* debuginfod's caches and servers. `kind` is "debuginfo" or "executable". */
bool td_search_debuginfod(const struct td_search *search, struct td_wanted *wanted, const char *build_id,
                          const char *kind);
/* Appends the servers that a download would ask, divided by commas. */
void td_add_servers(const struct td_trace *trace, const struct td_symbol_options *options, struct td_text *text);

#endif
