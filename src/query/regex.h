/* query/regex.h: PCRE2 patterns over a trace's text, which need not be valid UTF-8. */
#ifndef TD_QUERY_REGEX_H
#define TD_QUERY_REGEX_H

#include "query/source.h"

struct td_regex;

/* With `smart_case`, a pattern that has no capital letter ignores case. Returns NULL for a bad pattern, and sets
 * `error_at` to the offset of the mistake. */
struct td_regex *td_regex_new(const char *pattern, bool smart_case, size_t *error_at, struct td_error *err);
void td_regex_free(struct td_regex *regex);

/* Calls with the same `worker` must not overlap. A search that would take too long counts as no match. */
bool td_regex_matches(struct td_regex *regex, size_t worker, const char *text);
/* Fails if any search so far was given up, since the answer may then lack rows. */
bool td_regex_check(const struct td_regex *regex, struct td_error *err);

#endif
