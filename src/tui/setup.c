#include "tui/setup.h"

#include "base/kept.h"
#include "tui/places.h"
#include "tui/stored.h"

#include <strings.h>

enum { MOST_CHOICES = 4 };

#define FILE_NAME "settings.json"

static const struct setting {
    const char *name, *choices[MOST_CHOICES + 1];
} settings[TD_SETTING_COUNT] = {
    {"theme", {"dark", "light", "mono", "colour-blind"}},
    {"keymap", {"default", "vim", "emacs"}},
    {"mouse", {"on", "off"}},
    {"signs", {"unicode", "ascii"}},
    {"times", {"trace", "wall-clock"}},
    {"reopen", {"where-left", "afresh"}},
};

/* Takes `path`. */
static bool read_file(struct td_settings *own, char *path, struct td_error *err)
{
    json_t *root = td_stored_read(path, err);
    bool ok = root;
    for (size_t i = 0; root && i < TD_SETTING_COUNT; i++) {
        const json_t *value = json_object_get(root, settings[i].name);
        const char *text = json_string_value(value), *const *choices = settings[i].choices;
        uint8_t choice = 0;
        while (choices[choice] && !(text && strcasecmp(text, choices[choice]) == 0))
            choice++;
        if (choices[choice]) {
            own->values[i] = choice;
        } else if (value) {
            td_error_set(err, TD_ERR_USAGE, "%s must be a word such as \"%s\" or \"%s\"", settings[i].name, choices[0],
                         choices[1]);
            ok = td_stored_blame(path, settings[i].name, settings[i].name, err);
        }
    }
    json_decref(root);
    free(path);
    return ok;
}

static const char *chosen(const struct td_app *app, enum td_setting setting)
{
    return settings[setting].choices[app->settings.values[setting]];
}

static bool load_files(struct td_app *app, struct td_theme *theme, struct td_error *err)
{
    const struct td_settings *own = &app->settings;
    td_keymap keymap = {0};
    bool ok = td_keymap_load(&keymap, own->keymap ? own->keymap : chosen(app, TD_SETTING_KEYS), true, err) &&
              td_theme_load(theme, own->theme ? own->theme : chosen(app, TD_SETTING_THEME), !own->theme, err);
    td_vec_free(ok ? &app->keymap : &keymap);
    app->keymap = ok ? keymap : app->keymap;
    return ok;
}

bool td_setup_load(struct td_app *app, struct td_error *err)
{
    struct td_error mistake;
    struct td_theme theme;
    app->settings = (struct td_settings){
        .theme = app->options->theme, .keymap = app->options->keymap, .has_no_mouse = app->options->no_mouse};
    bool is_sound = read_file(&app->settings, td_format("%s/tracedig/" FILE_NAME, TD_SYSCONFDIR), &mistake);
    is_sound &= read_file(&app->settings, td_config_path(FILE_NAME), &mistake);
    bool ok = load_files(app, &theme, err);
    td_app_check(app, is_sound, &mistake);
    return ok;
}

/* The fonts of these terminals lack the signs, whatever the locale says. */
static bool has_few_signs(void)
{
    const char *name = getenv("TERM");
    return name && (strncmp(name, "vt", 2) == 0 || strcmp(name, "linux") == 0);
}

bool td_setup_apply(struct td_app *app, struct td_error *err)
{
    const uint8_t *values = app->settings.values;
    struct td_theme colour, mono;
    bool has_alt = false;
    if (!load_files(app, &colour, err) || !td_theme_load(&mono, "mono", false, err))
        return false;
    for (size_t i = 0; i < app->keymap.count; i++)
        has_alt |= (app->keymap.items[i].key & TD_ALT) != 0;
    td_term_use_theme(app->options->no_color ? NULL : &colour, &mono);
    td_term_use_mouse(!values[TD_SETTING_MOUSE] && !app->settings.has_no_mouse);
    td_term_use_alt(has_alt);
    td_term_repaint();
    app->ascii = app->options->ascii || values[TD_SETTING_SIGNS] || has_few_signs();
    app->source->shows_wall_clock = values[TD_SETTING_CLOCK];
    return true;
}

static void change(struct td_app *app, int setting)
{
    struct td_settings *own = &app->settings;
    struct td_error err;
    if (setting == TD_SETTING_COUNT) {
        td_places_choose_first(app);
        return;
    }
    own->values[setting] = settings[setting].choices[own->values[setting] + 1] ? own->values[setting] + 1 : 0;
    own->theme = setting == TD_SETTING_THEME ? NULL : own->theme;
    own->keymap = setting == TD_SETTING_KEYS ? NULL : own->keymap;
    own->has_no_mouse &= setting != TD_SETTING_MOUSE;
    char *path = td_config_path(FILE_NAME);
    td_app_check(app,
                 td_setup_apply(app, &err) && td_stored_set(path, NULL, settings[setting].name,
                                                            json_string(chosen(app, (enum td_setting)setting)), &err),
                 &err);
    app->stale |= TD_STALE_TABLES;
    td_setup_open(app, setting);
    free(path);
}

void td_setup_open(struct td_app *app, int setting)
{
    struct td_text text = {0};
    td_picker_open(app, "Setup, saved as you go", change);
    app->overlay.picker.verb = "Change";
    for (int i = 0; i < TD_SETTING_COUNT; i++) {
        for (size_t choice = 0; settings[i].choices[choice]; choice++)
            td_text_printf(&text, "(%c) %-11s", choice == app->settings.values[i] ? 'x' : ' ',
                           settings[i].choices[choice]);
        td_picker_add(app, settings[i].name, td_text_get(&text), i, i == setting);
        td_text_truncate(&text, 0);
    }
    td_places_add_first(&text);
    td_picker_add(app, "start-up view", text.length ? text.bytes : "the usual view", TD_SETTING_COUNT,
                  setting == TD_SETTING_COUNT);
    td_text_fini(&text);
}

void td_setup_switch_clock(struct td_app *app, int unused)
{
    struct td_text text = {0};
    (void)unused;
    app->source->shows_wall_clock = !app->source->shows_wall_clock;
    app->settings.values[TD_SETTING_CLOCK] = app->source->shows_wall_clock;
    app->stale |= TD_STALE_TABLES;
    td_text_add_date(&text, app->trace->facts.wall_start_ns, true);
    if (!text.length)
        td_app_say(app, "This trace does not give the time of day. perf record -k CLOCK_MONOTONIC records it.");
    else if (app->source->shows_wall_clock)
        td_app_say(app, "Times are on the wall clock. The trace starts at %s.", text.bytes);
    td_text_fini(&text);
}
