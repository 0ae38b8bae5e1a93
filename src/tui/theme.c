#include "tui/theme.h"

#include "base/units.h"
#include "tui/config.h"

#include <strings.h>

static const char *const role_names[TD_ROLE_COUNT] = {
    "text",        "faint",   "title",      "value",   "heading",   "heading-sorted", "cursor",
    "cursor-idle", "tab",     "tab-active", "bar-key", "bar-label", "notice",         "error",
    "selection",   "running", "ready",      "waiting", "lost",      "kernel",
};

static size_t find_name(const char *const *names, size_t count, const char *word)
{
    size_t i = 0;
    while (i < count && strcasecmp(names[i], word) != 0)
        i++;
    return i;
}

static bool read_word(struct td_style *style, const char *word, short *colour)
{
    static const char *const colours[] = {"default", "black",   "red",  "green", "yellow",
                                          "blue",    "magenta", "cyan", "white"};
    static const char *const effects[] = {"bold", "dim", "reverse", "underline"};
    bool *flags[] = {&style->bold, &style->dim, &style->reverse, &style->underline};
    size_t named = find_name(colours, TD_COUNT(colours), word), effect = find_name(effects, TD_COUNT(effects), word);
    int64_t number;

    if (effect < TD_COUNT(effects))
        *flags[effect] = true;
    else if (named < TD_COUNT(colours))
        *colour = (short)((int)named - 1);
    else if (td_parse_integer(word, &number) && number >= 0 && number <= UINT8_MAX)
        *colour = (short)number;
    else
        return false;
    return true;
}

static bool read_style(void *context, const char *name, const char *value, struct td_error *err)
{
    struct td_theme *theme = context;
    size_t role = find_name(role_names, TD_ROLE_COUNT, name);
    if (role == TD_ROLE_COUNT)
        return td_fail(err, TD_ERR_USAGE, "there is no role '%s'", name);

    struct td_style *style = &theme->styles[role];
    *style = (struct td_style){.foreground = -1, .background = -1};
    short *colour = &style->foreground;
    char *words = td_format("%s", value), *rest;
    bool ok = true;
    for (char *word = strtok_r(words, " \t", &rest); ok && word; word = strtok_r(NULL, " \t", &rest)) {
        if (strcasecmp(word, "on") == 0)
            colour = &style->background;
        else if (!read_word(style, word, colour))
            ok = td_fail(err, TD_ERR_USAGE, "'%s' is no colour or effect", word);
    }
    free(words);
    return ok;
}

bool td_theme_load(struct td_theme *theme, const char *name, struct td_error *err)
{
    if (!td_config_read_text(td_config_builtin("themes/dark.ini"), read_style, theme, err))
        return false;
    if (!name)
        return td_config_read_user("theme.ini", read_style, theme, err);
    char *path = td_format("themes/%s.ini", name);
    const char *builtin = td_config_builtin(path);
    free(path);
    return builtin ? td_config_read_text(builtin, read_style, theme, err)
                   : td_config_read_file(name, read_style, theme, err);
}
