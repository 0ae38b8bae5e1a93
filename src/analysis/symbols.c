#include "analysis/symbols.h"

enum { MODULE_WIDTH = 22, SHARE_WIDTH = 6, NAMED_WIDTH = 5, SOURCE_AT = MODULE_WIDTH + SHARE_WIDTH + NAMED_WIDTH + 8 };

enum { ALWAYS_SHOWN = 30, LEAST_PART = 1000 };

static int64_t total_weight(const struct td_names *names)
{
    int64_t total = 0;
    for (size_t i = 0; i < names->module_count; i++)
        total += names->modules[i].weight;
    return total;
}

static const char *name_of(const struct td_trace *trace, const struct td_module *module)
{
    return module->name ? td_trace_text(trace, module->name) : "[unknown]";
}

static void add_places(const char *tried, const char *before, const char *between, struct td_text *text)
{
    for (const char *line = tried; *line; line += strcspn(line, "\n") + 1) {
        int place = (int)strcspn(line, "\t");
        td_text_printf(text, "%s%.*s: %.*s", line == tried ? before : between, place, line,
                       (int)strcspn(line + place + 1, "\n"), line + place + 1);
    }
}

void td_symbols_list(struct td_source *source, struct td_result *result)
{
    static const struct {
        const char *name;
        enum td_unit unit;
    } columns[] = {{"module", TD_UNIT_LABEL},  {"share", TD_UNIT_SHARE}, {"addresses", TD_UNIT_COUNT},
                   {"named", TD_UNIT_COUNT},   {"source", TD_UNIT_NAME}, {"path", TD_UNIT_TEXT},
                   {"build_id", TD_UNIT_TEXT}, {"tried", TD_UNIT_LABEL}};
    const struct td_names *names = &source->names;
    int64_t total = total_weight(names);
    *result = (struct td_result){.source = source};
    for (size_t i = 0; i < TD_COUNT(columns); i++)
        td_result_add_column(result, columns[i].name, columns[i].unit);
    for (size_t i = 0; i < names->module_count; i++) {
        const struct td_named_module *item = &names->modules[i];
        const struct td_module *module = &source->trace.modules[item->module];
        struct td_text tried = {0};
        add_places(td_names_text(names, item->tried), "", " | ", &tried);
        td_result_add_row(result, (const int64_t[]){td_label(source, name_of(&source->trace, module)),
                                                    td_share(item->weight, total), item->addresses, item->named,
                                                    td_value_of_text(item->source), td_value_of_text(module->path),
                                                    td_value_of_text(module->build_id), td_label(source, tried.bytes)});
        td_text_fini(&tried);
    }
}

/* Only the busiest are compared. */
static bool has_namesake(const struct td_source *source, const struct td_named_module *item)
{
    enum { MOST_COMPARED = 500 };
    for (size_t i = 0; i < TD_MIN(source->names.module_count, (size_t)MOST_COMPARED); i++)
        if (&source->names.modules[i] != item &&
            source->trace.modules[source->names.modules[i].module].name == source->trace.modules[item->module].name)
            return true;
    return false;
}

static void add_label(const struct td_source *source, const struct td_named_module *item, struct td_text *text)
{
    const struct td_module *module = &source->trace.modules[item->module];
    const char *path = td_trace_text(&source->trace, module->path), *folder = td_file_name(path);
    for (folder -= folder > path; folder > path && !strchr("/\\", folder[-1]);)
        folder--;
    td_text_add_clean(text,
                      *folder && !module->pid && has_namesake(source, item) ? folder : name_of(&source->trace, module));
    if (module->pid)
        td_text_printf(text, " %u", module->pid);
}

/* Empties `cell`. It stands at the right if `width` is negative. */
static void add_cell(struct td_text *cell, int width, struct td_text *text)
{
    size_t room = (size_t)abs(width) - TD_MIN(td_string_width(td_text_get(cell)), (size_t)abs(width));
    td_text_repeat(text, " ", width < 0 ? room : 0);
    td_text_add(text, td_text_get(cell));
    td_text_repeat(text, " ", width < 0 ? 2 : room + 2);
    td_text_truncate(cell, 0);
}

static void add_line(const struct td_source *source, const struct td_named_module *item, int64_t total, size_t width,
                     struct td_text *text)
{
    struct td_text cell = {0};
    td_text_add(text, "  ");
    add_label(source, item, &cell);
    td_text_elide(&cell, MODULE_WIDTH, true);
    add_cell(&cell, MODULE_WIDTH, text);
    td_value_add_text(source, TD_UNIT_SHARE, td_share(item->weight, total), &cell);
    add_cell(&cell, -SHARE_WIDTH, text);
    if (!item->is_pending)
        td_text_printf(&cell, "%u%%",
                       TD_MAX((uint32_t)(item->named * UINT64_C(100) / item->addresses), item->named ? 1U : 0U));
    add_cell(&cell, -NAMED_WIDTH, text);
    td_text_add(&cell, item->is_pending ? "still to be read"
                       : item->source   ? td_names_text(&source->names, item->source)
                                        : "not found");
    td_text_elide(&cell, TD_MAX(width, (size_t)SOURCE_AT + MODULE_WIDTH) - SOURCE_AT, true);
    td_text_printf(text, "%s\n", cell.bytes);
    td_text_fini(&cell);
}

static void add_search(const struct td_source *source, const struct td_named_module *item, struct td_text *text)
{
    const struct td_module *module = &source->trace.modules[item->module];
    td_text_add(text, "\n");
    add_label(source, item, text);
    if (item->source) {
        td_text_printf(text, ": %u of %u addresses have no name", item->addresses - item->named, item->addresses);
    } else if (module->build_id) {
        td_text_add(text, " needs ");
        td_text_add_clean(text, module->debug_name ? td_trace_text(&source->trace, module->debug_name) : "build");
        td_text_add(text, " ");
        td_text_add_clean(text, td_trace_text(&source->trace, module->build_id));
    }
    add_places(td_names_text(&source->names, item->tried), "\n  ", "\n  ", text);
    td_text_add(text, "\n");
}

void td_symbols_describe(const struct td_source *source, size_t limit, size_t width, struct td_text *text)
{
    const struct td_names *names = &source->names;
    int64_t total = total_weight(names);
    size_t count = TD_MIN(names->module_count, limit);
    while (limit == SIZE_MAX && count > ALWAYS_SHOWN && names->modules[count - 1].weight * LEAST_PART < total)
        count--;
    if (names->module_count)
        td_text_printf(text, "%-*s  %*s  %*s  FROM\n", MODULE_WIDTH + 2, "MODULE", SHARE_WIDTH, "FRAMES", NAMED_WIDTH,
                       "NAMED");
    else
        td_text_add(text, "The trace has no stacks or samples, so it needs no names.\n");
    for (size_t i = 0; i < count; i++)
        add_line(source, &names->modules[i], total, width, text);
    if (count < names->module_count && limit == SIZE_MAX)
        td_text_printf(text, "  and %zu more, each under 0.1%%; tracedig symbols --limit %zu lists all\n",
                       names->module_count - count, names->module_count);
    for (size_t i = 0; i < count; i++)
        if (names->modules[i].named < names->modules[i].addresses && names->modules[i].tried)
            add_search(source, &names->modules[i], text);
}
