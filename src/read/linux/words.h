/* read/linux/words.h: takes lines of text apart. */
#ifndef TD_READ_LINUX_WORDS_H
#define TD_READ_LINUX_WORDS_H

#include "base/cursor.h"
#include "base/units.h"

static inline bool td_is_digit(uint8_t byte)
{
    return (uint8_t)(byte - '0') < 10;
}

static inline bool td_is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static inline void td_skip_blanks(struct td_cursor *text)
{
    while (text->left && td_is_blank(*text->pos))
        td_cursor_skip(text, 1);
}

static inline struct td_cursor td_without_blanks(struct td_cursor text)
{
    td_skip_blanks(&text);
    while (text.left && td_is_blank(text.pos[text.left - 1]))
        text.left--;
    return text;
}

/* Each of these consumes what it takes, and nothing if it fails. */
static inline bool td_take(struct td_cursor *text, const char *word)
{
    bool is_there = td_cursor_starts_with(*text, word);
    td_cursor_skip(text, is_there ? strlen(word) : 0);
    return is_there;
}

static inline bool td_take_number(struct td_cursor *text, unsigned base, uint64_t *number)
{
    size_t length = 0;
    for (*number = 0; length < text->left; length++) {
        uint8_t byte = text->pos[length], letter = (uint8_t)((byte | ' ') - 'a');
        if (!td_is_digit(byte) && (base == 10 || letter > 'f' - 'a'))
            break;
        *number = *number * base + (td_is_digit(byte) ? byte - (unsigned)'0' : letter + 10U);
    }
    td_cursor_skip(text, length);
    return length > 0;
}

static inline bool td_take_integer(struct td_cursor *text, uint64_t *number)
{
    struct td_cursor rest = *text;
    bool is_negative = td_take(&rest, "-");
    if (!td_take_number(&rest, 10, number))
        return false;
    *number = is_negative ? -*number : *number;
    *text = rest;
    return true;
}

/* "SECONDS.FRACTION:" */
static inline bool td_take_time(struct td_cursor *text, uint64_t *ns)
{
    struct td_cursor rest = *text;
    if (!td_take_number(&rest, 10, ns) || !td_take(&rest, "."))
        return false;
    *ns *= TD_SECOND;
    for (uint64_t unit = TD_SECOND / 10; rest.left && td_is_digit(*rest.pos); unit /= 10)
        *ns += unit * (td_cursor_u8(&rest) - (unsigned)'0');
    if (!td_take(&rest, ":"))
        return false;
    *text = rest;
    return true;
}

static inline struct td_cursor td_take_word(struct td_cursor *text)
{
    size_t length = 0;
    while (length < text->left && !td_is_blank(text->pos[length]))
        length++;
    return td_cursor_split(text, length);
}

/* Without its ending, or a byte order mark. */
static inline struct td_cursor td_take_line(struct td_cursor *text)
{
    enum { WINDOW = 256 }; /* so that the ending that a file lacks is not sought to its end */
    const uint8_t *end = NULL;
    td_take(text, "\xef\xbb\xbf");
    for (size_t at = 0; !end && at < text->left; at += WINDOW) {
        size_t size = TD_MIN(text->left - at, (size_t)WINDOW);
        const uint8_t *start = text->pos + at, *feed = memchr(start, '\n', size);
        end = memchr(start, '\r', feed ? (size_t)(feed - start) : size);
        end = end ? end : feed;
    }
    struct td_cursor line = td_cursor_split(text, end ? (size_t)(end - text->pos) : text->left);
    td_take(text, "\r");
    td_take(text, "\n");
    while (line.left && td_is_blank(line.pos[line.left - 1]))
        line.left--;
    return line;
}

/* Where `word` starts in `text`, or its length. */
static inline size_t td_find_word(struct td_cursor text, const char *word)
{
    const uint8_t *found = text.pos && text.left ? memmem(text.pos, text.left, word, strlen(word)) : NULL;
    return found ? (size_t)(found - text.pos) : text.left;
}

#endif
