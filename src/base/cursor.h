/* base/cursor.h: bounded little-endian reads from untrusted bytes.
 * Overrun is sticky and reads then yield 0: decode a group of fields, check once, and only then use them. */
#ifndef TD_BASE_CURSOR_H
#define TD_BASE_CURSOR_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct td_cursor {
    const uint8_t *pos;
    size_t left;
    bool overrun;
};

static inline struct td_cursor td_cursor_over(const void *bytes, size_t size)
{
    return (struct td_cursor){bytes, size, false};
}

/* Consumes `count` items of `size` (> 0) bytes, or returns NULL. Dividing keeps a huge count from wrapping. */
static inline const uint8_t *td_cursor_take(struct td_cursor *c, uint64_t count, size_t size)
{
    if (__builtin_expect(count > c->left / size, 0)) {
        c->overrun = true;
        c->left = 0;
        return NULL;
    }
    const uint8_t *first = c->pos;
    if (count) {
        c->pos += count * size;
        c->left -= (size_t)count * size;
    }
    return first;
}

static inline void td_cursor_skip(struct td_cursor *c, uint64_t size)
{
    td_cursor_take(c, size, 1);
}

/* Consumes `size` bytes and returns a cursor over just those. */
static inline struct td_cursor td_cursor_split(struct td_cursor *c, uint64_t size)
{
    const uint8_t *first = td_cursor_take(c, size, 1);
    return (struct td_cursor){first, c->overrun ? 0 : (size_t)size, c->overrun};
}

/* A cursor over what lies `offset` bytes into `c`. */
static inline struct td_cursor td_cursor_at(struct td_cursor c, uint64_t offset)
{
    td_cursor_skip(&c, offset);
    return c;
}

/* Reads an unsigned integer of 1 to 8 bytes. */
static inline uint64_t td_cursor_uint(struct td_cursor *c, size_t size)
{
    uint64_t value = 0;
    const uint8_t *bytes = td_cursor_take(c, size, 1);
    if (bytes)
        memcpy(&value, bytes, size);
    return le64toh(value);
}

static inline uint8_t td_cursor_u8(struct td_cursor *c)
{
    return (uint8_t)td_cursor_uint(c, 1);
}

static inline uint16_t td_cursor_u16(struct td_cursor *c)
{
    return (uint16_t)td_cursor_uint(c, 2);
}

static inline uint32_t td_cursor_u32(struct td_cursor *c)
{
    return (uint32_t)td_cursor_uint(c, 4);
}

static inline uint64_t td_cursor_u64(struct td_cursor *c)
{
    return td_cursor_uint(c, 8);
}

/* Reads a word of 4 or 8 bytes, without the cost of a copy of variable size. */
static inline uint64_t td_cursor_word(struct td_cursor *c, size_t size)
{
    return size == 8 ? td_cursor_u64(c) : td_cursor_u32(c);
}

/* Consumes text up to a NUL or the end, and the NUL. Returns the text without it. */
static inline struct td_cursor td_cursor_text(struct td_cursor *c)
{
    struct td_cursor text = td_cursor_split(c, c->left ? strnlen((const char *)c->pos, c->left) : 0);
    if (c->left)
        td_cursor_skip(c, 1);
    return text;
}

static inline bool td_cursor_starts_with(struct td_cursor c, const char *prefix)
{
    size_t length = strlen(prefix);
    return c.left >= length && (length == 0 || memcmp(c.pos, prefix, length) == 0);
}

static inline bool td_cursor_equals(struct td_cursor c, const char *text)
{
    return c.left == strlen(text) && td_cursor_starts_with(c, text);
}

#endif
