/* tui/input.c: one line being typed. */
#include "tui/overlay.h"

#include <stdio.h>
#include <unistr.h>

void td_typing_set(struct td_typing *input, const char *text)
{
    snprintf(input->text, sizeof input->text, "%s", text);
    input->caret = strlen(input->text);
}

char *td_typed_path(const char *text)
{
    const char *home = strncmp(text, "~/", 2) == 0 ? getenv("HOME") : NULL;
    char *typed = td_format("%s%s", home ? home : "", text + (home != NULL)), *path = td_format("%s", td_trim(typed));
    free(typed);
    return path;
}

static size_t neighbour(const struct td_typing *input, bool forwards)
{
    size_t at = input->caret;
    if (forwards ? !input->text[at] : !at)
        return at;
    do
        at += forwards ? 1 : SIZE_MAX;
    while (at && (input->text[at] & 0xc0) == 0x80);
    return at;
}

static size_t word_start(const struct td_typing *input)
{
    size_t at = input->caret;
    while (at && input->text[at - 1] == ' ')
        at--;
    while (at && input->text[at - 1] != ' ')
        at--;
    return at;
}

static bool replace(struct td_typing *input, size_t first, size_t past, const uint8_t *bytes, size_t size)
{
    size_t tail = strlen(input->text + past) + 1;
    if (first + size + tail > sizeof input->text)
        return false;
    memmove(input->text + first + size, input->text + past, tail);
    memcpy(input->text + first, bytes, size);
    input->caret = first + size;
    return past > first || size;
}

bool td_typing_key(struct td_typing *input, uint32_t key)
{
    uint8_t encoded[4] = {0};
    size_t caret = input->caret, end = strlen(input->text);
    if (key == TD_KEY_LEFT || key == TD_CTRL('b') || key == TD_KEY_RIGHT || key == TD_CTRL('f'))
        input->caret = neighbour(input, key == TD_KEY_RIGHT || key == TD_CTRL('f'));
    else if (key == TD_KEY_HOME || key == TD_CTRL('a') || key == TD_KEY_END || key == TD_CTRL('e'))
        input->caret = key == TD_KEY_END || key == TD_CTRL('e') ? end : 0;
    else if (key == TD_KEY_BACKSPACE || key == TD_CTRL('h'))
        return replace(input, neighbour(input, false), caret, encoded, 0);
    else if (key == TD_KEY_DELETE || key == TD_CTRL('d') || key == TD_CTRL('k'))
        return replace(input, caret, key == TD_CTRL('k') ? end : neighbour(input, true), encoded, 0);
    else if (key == TD_CTRL('u') || key == TD_CTRL('w'))
        return replace(input, key == TD_CTRL('u') ? 0 : word_start(input), caret, encoded, 0);
    else if (key >= ' ' && key < TD_KEY_UP && (key < 0x80 || key >= 0xa0))
        return replace(input, caret, caret, encoded, (size_t)TD_MAX(u8_uctomb(encoded, key, sizeof encoded), 0));
    return false;
}

struct td_pen td_typing_draw(const struct td_typing *input, struct td_pen pen, size_t error_at)
{
    struct td_pen caret = pen;
    const char *next = input->text;
    uint32_t code;
    while ((ptrdiff_t)input->caret - (next - input->text) >= TD_MAX(pen.end_x - pen.x, 1))
        td_char_next(&next, &code);

    while (*next) {
        size_t at = (size_t)(next - input->text);
        td_char_next(&next, &code);
        char *character =
            td_format("%.*s", (int)((size_t)(next - input->text) - at), code < ' ' ? "?" : input->text + at);
        td_pen_put(&pen, at >= error_at || (error_at != SIZE_MAX && !*next) ? TD_ROLE_ERROR : TD_ROLE_TEXT, character);
        caret = at < input->caret ? pen : caret;
        free(character);
    }
    return caret;
}
