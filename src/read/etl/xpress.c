#include "read/etl/xpress.h"

#include "base/memory.h"

enum { MIN_MATCH = 3, NO_NIBBLE = -1, WORD = 8, CHUNK = 32, FLAG_BITS = 32 };

/* A match's length grows through a nibble, a byte, and then 16 or 32 bits. Two matches share one byte of nibbles. */
static size_t match_length(struct td_cursor *in, unsigned low_bits, int *spare_nibble)
{
    if (low_bits < 7)
        return low_bits + MIN_MATCH;

    size_t nibble;
    if (*spare_nibble == NO_NIBBLE) {
        uint8_t both = td_cursor_u8(in);
        nibble = both & 15;
        *spare_nibble = both >> 4;
    } else {
        nibble = (size_t)*spare_nibble;
        *spare_nibble = NO_NIBBLE;
    }
    if (nibble < 15)
        return 7 + nibble + MIN_MATCH;

    size_t byte = td_cursor_u8(in);
    if (byte < 255)
        return 7 + 15 + byte + MIN_MATCH;
    size_t whole = td_cursor_u16(in);
    return (whole ? whole : td_cursor_u32(in)) + MIN_MATCH;
}

/* Source and target may overlap, and the copy then repeats itself. Whole chunks are copied if there is `room`. */
static inline void copy_match(uint8_t *to, size_t distance, size_t length, size_t room)
{
    const uint8_t *from = to - distance;
    if (distance >= CHUNK && length + CHUNK <= room) {
        for (size_t i = 0; i < length; i += CHUNK)
            memcpy(to + i, from + i, CHUNK);
    } else if (distance >= WORD && length + WORD <= room) {
        for (size_t i = 0; i < length; i += WORD)
            memcpy(to + i, from + i, WORD);
    } else {
        for (size_t i = 0; i < length; i++)
            to[i] = from[i];
    }
}

static inline void copy_literals(uint8_t *to, struct td_cursor *in, size_t count, size_t room)
{
    bool has_room = in->left >= CHUNK && room >= CHUNK;
    const uint8_t *from = td_cursor_take(in, count, 1);
    if (has_room)
        memcpy(to, from, CHUNK);
    else if (!in->overrun && count)
        memcpy(to, from, count);
}

__attribute__((noinline)) bool td_xpress_expand(struct td_cursor in, uint8_t *out, size_t size)
{
    const uint64_t last_flag = UINT64_C(1) << 63;
    uint64_t flags = last_flag; /* those that are left, from the top, and a set bit after them */
    int spare_nibble = NO_NIBBLE;

    for (size_t filled = 0; filled < size && !in.overrun;) {
        if (flags == last_flag)
            flags = (uint64_t)td_cursor_u32(&in) << FLAG_BITS | last_flag >> FLAG_BITS;
        size_t literals = TD_MIN((size_t)__builtin_clzll(flags), size - filled);
        copy_literals(out + filled, &in, literals, size - filled);
        filled += literals;
        flags <<= literals;
        if (flags == last_flag || filled == size)
            continue;

        flags <<= 1;
        unsigned match = td_cursor_u16(&in);
        size_t distance = (match >> 3) + 1, length = match_length(&in, match & 7, &spare_nibble);
        if (distance > filled)
            return false;
        length = TD_MIN(length, size - filled);
        copy_match(out + filled, distance, length, size - filled);
        filled += length;
    }
    return !in.overrun;
}
