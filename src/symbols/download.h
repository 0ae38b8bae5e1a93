/* symbols/download.h: gets a file over HTTP. Nothing else in the program uses the network. */
#ifndef TD_SYMBOLS_DOWNLOAD_H
#define TD_SYMBOLS_DOWNLOAD_H

#include "symbols/search.h"

/* As td_search_path(). Unless the search uses the network, this only notes the place. Only one may run at a time. */
bool td_search_url(const struct td_search *search, struct td_wanted *wanted, const char *url);
/* `server` and then each of `parts`, escaped, up to a NULL; for the caller to free. */
char *td_url_of(const char *server, const char *const *parts);
/* Appends it without any password, cleaned. */
void td_url_add_shown(const char *url, struct td_text *text);

#endif
