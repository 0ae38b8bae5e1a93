#include "store/strings.h"

#include <xxhash.h>

void td_interner_init(struct td_interner *interner)
{
    *interner = (struct td_interner){0};
    td_text_append(&interner->bytes, "", 1);
    td_vec_push(&interner->offsets, 0);
}

void td_interner_fini(struct td_interner *interner)
{
    td_text_fini(&interner->bytes);
    td_vec_free(&interner->offsets);
    td_map_fini(&interner->ids);
}

uint32_t td_intern_bytes(struct td_interner *interner, struct td_cursor text)
{
    text = td_cursor_text(&text);
    if (!text.left)
        return 0;
    for (uint64_t hash = XXH3_64bits(text.pos, text.left);; hash++) {
        uint32_t *id = td_map_at(&interner->ids, hash);
        if (*id == TD_NONE) {
            *id = (uint32_t)interner->offsets.count;
            td_vec_push(&interner->offsets, interner->bytes.length);
            td_text_append(&interner->bytes, text.pos, text.left);
            td_text_append(&interner->bytes, "", 1);
            return *id;
        }
        if (td_cursor_equals(text, td_interner_get(interner, *id)))
            return *id;
    }
}

uint32_t td_intern(struct td_interner *interner, const char *string)
{
    return td_intern_bytes(interner, td_cursor_over(string, strlen(string)));
}

struct td_strings td_interner_view(const struct td_interner *interner)
{
    return (struct td_strings){interner->bytes.bytes, interner->offsets.items, interner->bytes.length,
                               interner->offsets.count};
}

const char *td_interner_get(const struct td_interner *interner, uint32_t id)
{
    const struct td_strings strings = td_interner_view(interner);
    return td_strings_get(&strings, id);
}
