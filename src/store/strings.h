/* store/strings.h: interned text. Ids are dense and id 0 is "", so a zeroed field is valid. */
#ifndef TD_STORE_STRINGS_H
#define TD_STORE_STRINGS_H

#include "base/map.h"
#include "base/text.h"

/* A read-only view. `bytes` ends in a NUL. */
struct td_strings {
    const char *bytes;
    const uint64_t *offsets;
    size_t size, count;
};

/* The text of `id`, or "" if there is no such id. O(1); safe from any thread. */
static inline const char *td_strings_get(const struct td_strings *strings, uint64_t id)
{
    return id < strings->count && strings->offsets[id] < strings->size ? strings->bytes + strings->offsets[id] : "";
}

struct td_interner {
    struct td_text bytes;
    TD_VEC(uint64_t) offsets;
    struct td_map ids; /* by hash */
};

void td_interner_init(struct td_interner *interner);
void td_interner_fini(struct td_interner *interner);
/* Interns `text` up to its first NUL. */
uint32_t td_intern_bytes(struct td_interner *interner, struct td_cursor text);
uint32_t td_intern(struct td_interner *interner, const char *string);
/* Valid until the next string is interned. */
struct td_strings td_interner_view(const struct td_interner *interner);
const char *td_interner_get(const struct td_interner *interner, uint32_t id);

#endif
