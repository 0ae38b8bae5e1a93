#include "tui/stored.h"

#include "base/kept.h"

enum { FORMAT_VERSION = 1 };

static size_t line_of(const char *text, const char *after, const char *word)
{
    const char *start = strstr(text, after), *found = strstr(start ? start : text, word);
    size_t line = 1;
    for (const char *end = found ? found : start ? start : text; text < end; text++)
        line += *text == '\n';
    return line;
}

static json_t *parse(const char *path, const struct td_text *bytes, struct td_error *err)
{
    const char *text = td_text_get(bytes);
    size_t skipped = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t mistake;
    if (skipped + strspn(text + skipped, " \t\r\n") == bytes->length)
        return json_pack("{si}", "version", FORMAT_VERSION);
    json_t *root = json_loadb(text + skipped, bytes->length - skipped, JSON_REJECT_DUPLICATES, &mistake);
    const json_t *version = json_object_get(root, "version");
    if (!root)
        td_error_set(err, TD_ERR_USAGE, "%s:%d: %s", path, mistake.line,
                     *text == '\xff' || *text == '\xfe' ? "save it as UTF-8, not UTF-16" : mistake.text);
    else if (!json_is_object(root))
        td_error_set(err, TD_ERR_USAGE, "%s:1: expected an object", path);
    else if (version && json_integer_value(version) != FORMAT_VERSION)
        td_error_set(err, TD_ERR_USAGE, "%s:%zu: this tracedig reads only version %d", path,
                     line_of(text, "", "\"version\""), FORMAT_VERSION);
    else
        return root;
    json_decref(root);
    return NULL;
}

json_t *td_stored_read(const char *path, struct td_error *err)
{
    struct td_text text = {0};
    json_t *root = !path || td_kept_read(path, &text, err) ? parse(path, &text, err) : NULL;
    td_text_fini(&text);
    return root;
}

struct change {
    const char *path, *section, *key;
    json_t *value;
};

static bool revise(void *context, struct td_text *text, struct td_error *err)
{
    const struct change *change = context;
    json_t *root = parse(change->path, text, err), *parent = root;
    if (root && change->section && (parent = json_object_get(root, change->section)) == NULL)
        json_object_set_new(root, change->section, parent = json_object());
    bool ok =
        root && (json_is_object(parent) || td_fail(err, TD_ERR_USAGE, "%s:%zu: %s must be an object", change->path,
                                                   line_of(text->bytes, "", change->section), change->section));
    if (ok && !change->value)
        json_object_del(parent, change->key);
    ok = ok && (!change->value || json_object_set(parent, change->key, change->value) == 0 ||
                td_fail(err, TD_ERR_USAGE, "that name is not valid text"));
    if (ok) {
        json_object_set_new(root, "version", json_integer(FORMAT_VERSION));
        char *dumped = json_dumps(root, JSON_INDENT(2));
        td_text_truncate(text, 0);
        ok = dumped || td_fail(err, TD_ERR_SYSTEM, "out of memory");
        td_text_printf(text, "%s\n", dumped ? dumped : "");
        free(dumped);
    }
    json_decref(root);
    return ok;
}

bool td_stored_set(const char *path, const char *section, const char *key, json_t *value, struct td_error *err)
{
    bool ok = path ? td_kept_revise(path, revise, &(struct change){path, section, key, value}, err)
                   : td_fail(err, TD_ERR_SYSTEM, "nothing can be saved, since HOME is not set");
    json_decref(value);
    return ok;
}

bool td_stored_blame(const char *path, const char *after, const char *word, struct td_error *err)
{
    struct td_text text = {0};
    struct td_error ignored;
    char *quoted[] = {td_format("\"%s\"", after), td_format("\"%s\"", word)};
    td_kept_read(path, &text, &ignored);
    td_error_prefix(err, "%s:%zu", path, line_of(td_text_get(&text), quoted[0], quoted[1]));
    td_text_fini(&text);
    free(quoted[0]);
    free(quoted[1]);
    return false;
}
