#include "symbols/packed.h"

#include <inttypes.h>
#include <jansson.h>

enum { FORMAT_VERSION = 1 };

struct td_packed {
    json_t *modules; /* by their key: each the names of its addresses */
    const char *trouble;
};

static json_t *valid_string(const char *string)
{
    struct td_text valid = {0};
    td_text_add_valid(&valid, string);
    json_t *value = json_string(td_text_get(&valid));
    td_text_fini(&valid);
    return value;
}

static json_t *key_of_module(const struct td_trace *trace, const struct td_module *module)
{
    char *key =
        td_format("%s|%s|%u", td_trace_text(trace, module->path), td_trace_text(trace, module->build_id), module->pid);
    json_t *value = valid_string(key);
    free(key);
    return value;
}

struct address_key {
    char text[sizeof "r" + 2 * sizeof(uint64_t)];
};

static struct address_key key_of_lookup(const struct td_lookup *lookup)
{
    struct address_key key;
    snprintf(key.text, sizeof key.text, "%" PRIx64 "%s", lookup->offset, lookup->is_return ? "r" : "");
    return key;
}

/* A file that was mapped in several parts has a line for each. */
static void add_line(struct td_packed *packed, json_t *line)
{
    const char *key = json_string_value(json_object_get(line, "module"));
    json_t *names = json_object_get(line, "names"), *known = key ? json_object_get(packed->modules, key) : NULL;
    if (!key || !json_is_object(names))
        packed->trouble = "Some of the pack's names are damaged, and are not used.";
    else if (known)
        json_object_update(known, names);
    else
        json_object_set(packed->modules, key, names);
}

struct td_packed *td_packed_read(struct td_cursor file)
{
    struct td_packed *packed = td_alloc(1, sizeof *packed);
    packed->modules = json_object();
    for (bool is_heading = true; file.left; is_heading = false) {
        const uint8_t *end = memchr(file.pos, '\n', file.left);
        const struct td_cursor text = td_cursor_split(&file, end ? (size_t)(end + 1 - file.pos) : file.left);
        json_t *line = json_loadb((const char *)text.pos, text.left, 0, NULL);
        if (is_heading && json_integer_value(json_object_get(line, "tracedig_names")) != FORMAT_VERSION) {
            packed->trouble = "The pack's names are of a later version of tracedig, or damaged, and are not used.";
            file.left = 0;
        } else if (!is_heading) {
            add_line(packed, line);
        }
        json_decref(line);
    }
    return packed;
}

void td_packed_free(struct td_packed *packed)
{
    if (packed)
        json_decref(packed->modules);
    free(packed);
}

const char *td_packed_trouble(const struct td_packed *packed)
{
    return packed ? packed->trouble : NULL;
}

static uint32_t intern_item(struct td_findings *findings, const json_t *array, size_t index)
{
    const char *text = json_string_value(json_array_get(array, index));
    return text ? td_intern(&findings->strings, text) : 0;
}

bool td_search_packed(const struct td_search *search)
{
    struct td_findings *findings = search->findings;
    if (!search->library->packed)
        return false;
    json_t *key = key_of_module(search->library->trace, search->module);
    const json_t *names = json_object_get(search->library->packed->modules, json_string_value(key));
    json_decref(key);
    for (size_t i = 0; names && i < findings->lookups.count; i++) {
        struct td_lookup *lookup = &findings->lookups.items[i];
        const json_t *steps = json_object_get(names, key_of_lookup(lookup).text);
        for (size_t item = 0; item < json_array_size(steps); item += 2)
            lookup->step =
                td_findings_add_step(findings, (struct td_step){intern_item(findings, steps, item),
                                                                intern_item(findings, steps, item + 1), lookup->step});
    }
    if (names)
        td_search_add_source(search, "the pack");
    else
        td_search_note(search, "the pack", "it had no names when it was packed");
    return names != NULL;
}

static int append_json(const char *bytes, size_t size, void *text)
{
    td_text_append(text, bytes, size);
    return 0;
}

static void add_json_line(json_t *line, struct td_text *text)
{
    json_dump_callback(line, append_json, text, JSON_COMPACT);
    td_text_add(text, "\n");
    json_decref(line);
}

void td_packed_add_heading(struct td_text *text)
{
    add_json_line(json_pack("{si}", "tracedig_names", FORMAT_VERSION), text);
}

void td_packed_add_module(const struct td_trace *trace, const struct td_module *module,
                          const struct td_findings *findings, struct td_text *text)
{
    json_t *names = json_object();
    for (size_t i = 0; i < findings->lookups.count; i++) {
        const struct td_lookup *lookup = &findings->lookups.items[i];
        json_t *steps = lookup->step ? json_array() : NULL;
        for (uint32_t id = lookup->step; id; id = findings->steps.items[id].outer) {
            json_array_insert_new(steps, 0,
                                  valid_string(td_interner_get(&findings->strings, findings->steps.items[id].source)));
            json_array_insert_new(
                steps, 0, valid_string(td_interner_get(&findings->strings, findings->steps.items[id].function)));
        }
        if (steps)
            json_object_set_new(names, key_of_lookup(lookup).text, steps);
    }
    if (json_object_size(names))
        add_json_line(json_pack("{sosO}", "module", key_of_module(trace, module), "names", names), text);
    json_decref(names);
}
