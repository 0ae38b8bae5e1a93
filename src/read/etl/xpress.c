#include "read/etl/xpress.h"

#include "base/memory.h"

enum { MIN_MATCH = 3, NO_NIBBLE = -1, WORD = 8 };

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

/* Source and target may overlap, and the copy then repeats itself. There is `room` at `to`, and it may be overwritten.
 */
static void copy_match(uint8_t *to, size_t distance, size_t length, size_t room)
{
    const uint8_t *from = to - distance;
    if (distance >= WORD && length + WORD <= room) {
        for (size_t i = 0; i < length; i += WORD)
            memcpy(to + i, from + i, WORD);
    } else {
        for (size_t i = 0; i < length; i++)
            to[i] = from[i];
    }
}

bool td_xpress_expand(struct td_cursor in, uint8_t *out, size_t size)
{
    uint32_t flags = 0;
    int flags_left = 0, spare_nibble = NO_NIBBLE;

    for (size_t filled = 0; filled < size && !in.overrun;) {
        if (!flags_left) {
            flags = td_cursor_u32(&in);
            flags_left = 32;
        }
        if (!(flags >> --flags_left & 1)) {
            out[filled++] = td_cursor_u8(&in);
            continue;
        }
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
