/* tui/stored.h: the files of JSON that a user keeps: each an object with a version. One that cannot be understood is
 * reported, and never written over. */
#ifndef TD_TUI_STORED_H
#define TD_TUI_STORED_H

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>

/* The object, for the caller to release: empty if there is no such file, or `path` is NULL. NULL on failure. */
json_t *td_stored_read(const char *path, struct td_error *err);
/* Sets one member, of `section` unless that is NULL, and keeps all others as the file now has them. Takes `value`;
 * NULL removes the member. */
bool td_stored_set(const char *path, const char *section, const char *key, json_t *value, struct td_error *err);
/* Puts before the message the file, and the first line that has `word` after one that has `after`. */
bool td_stored_blame(const char *path, const char *after, const char *word, struct td_error *err);

#endif
