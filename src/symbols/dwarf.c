#include "symbols/dwarf.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

enum { DEEPEST_ENTRY = 256 };

struct unit {
    const struct td_search *search;
    struct td_findings *findings;
    Dwarf_Die top;
    bool shows_lines;
    td_ids within; /* the lookups in the entry that was last asked about */
};

/* Code that the linker dropped is left at address 0. */
static bool find_within(struct unit *unit, Dwarf_Die *entry)
{
    const struct td_findings *findings = unit->findings;
    Dwarf_Addr base, start, end;
    unit->within.count = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;)
        for (size_t i = td_findings_first(findings, start);
             start > 1 && i < findings->lookups.count && findings->lookups.items[i].address < end; i++)
            td_vec_push(&unit->within, (uint32_t)i);
    return unit->within.count > 0;
}

static uint32_t intern_name(struct unit *unit, Dwarf_Die *entry)
{
    static const unsigned kinds[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Attribute attribute;
    for (size_t i = 0; i < TD_COUNT(kinds); i++) {
        const char *name = dwarf_formstring(dwarf_attr_integrate(entry, kinds[i], &attribute));
        if (name && *name)
            return td_findings_intern_symbol(unit->findings, name);
    }
    return 0;
}

static uint32_t intern_source(struct unit *unit, const char *path, uint64_t line)
{
    struct td_text text = {0};
    if (path && line) {
        td_text_printf(&text, "%s:", td_file_name(path));
        td_text_add_decimal(&text, line);
    }
    uint32_t id = td_intern(&unit->findings->strings, td_text_get(&text));
    td_text_fini(&text);
    return id;
}

static uint32_t intern_call_site(struct unit *unit, Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (!unit->shows_lines || dwarf_formudata(dwarf_attr(entry, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(entry, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(&unit->top, &files, NULL) != 0)
        return 0;
    return intern_source(unit, dwarf_filesrc(files, file, NULL, NULL), line);
}

static uint32_t with_source(struct td_findings *findings, uint32_t id, uint32_t source)
{
    const struct td_step step = findings->steps.items[id];
    return source ? td_findings_add_step(findings, (struct td_step){step.function, source, step.outer}) : id;
}

static void enter_inlined(struct unit *unit, Dwarf_Die *entry)
{
    uint32_t name = intern_name(unit, entry), site = intern_call_site(unit, entry), outer = 0, inner = 0;
    for (size_t i = 0; name && i < unit->within.count; i++) {
        struct td_lookup *lookup = &unit->findings->lookups.items[unit->within.items[i]];
        if (lookup->step && lookup->step != outer)
            inner = td_findings_add_step(
                unit->findings, (struct td_step){name, 0, with_source(unit->findings, outer = lookup->step, site)});
        lookup->step = lookup->step ? inner : 0;
    }
}

/* The symbol table's name stands. Functions that were folded into one are each described: the last one counts. */
static void enter_function(struct unit *unit, Dwarf_Die *entry)
{
    struct td_findings *findings = unit->findings;
    for (size_t i = 0; i < unit->within.count; i++) {
        struct td_lookup *lookup = &findings->lookups.items[unit->within.items[i]];
        uint32_t name = lookup->step ? 0 : intern_name(unit, entry);
        if (name)
            lookup->step = td_findings_add_step(findings, (struct td_step){.function = name});
        while (findings->steps.items[lookup->step].outer)
            lookup->step = findings->steps.items[lookup->step].outer;
    }
}

enum scope { SKIPPED, OUTSIDE, INSIDE /* of a function that has a lookup */ };

/* What was inlined into a dropped function has addresses just above 0, where other code may lie. */
static enum scope enter(struct unit *unit, Dwarf_Die *entry, enum scope scope)
{
    int tag = dwarf_tag(entry);
    if (tag == DW_TAG_subprogram && !find_within(unit, entry))
        return dwarf_hasattr(entry, DW_AT_declaration) ? SKIPPED : OUTSIDE; /* it may hold a lambda */
    if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && scope == INSIDE && find_within(unit, entry))) {
        (tag == DW_TAG_subprogram ? enter_function : enter_inlined)(unit, entry);
        return INSIDE;
    }
    return tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
                   tag == DW_TAG_structure_type
               ? scope
               : SKIPPED;
}

static void walk_entries(struct unit *unit)
{
    Dwarf_Die path[DEEPEST_ENTRY];
    enum scope scopes[DEEPEST_ENTRY + 1] = {OUTSIDE};
    for (size_t depth = dwarf_child(&unit->top, &path[0]) == 0; depth;) {
        scopes[depth] = enter(unit, &path[depth - 1], scopes[depth - 1]);
        if (scopes[depth] != SKIPPED && depth < DEEPEST_ENTRY && dwarf_child(&path[depth - 1], &path[depth]) == 0) {
            depth++;
            continue;
        }
        while (depth && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0)
            depth--;
    }
}

/* libdw mixes the lines of dropped code with the others. They reach as far as a sequence ends where no live code does.
 */
static Dwarf_Addr end_of_dropped_lines(struct unit *unit)
{
    struct td_map live_ends = {0};
    Dwarf_Addr base, start, end, limit = 0;
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(&unit->top, &lines, &count) != 0 || dwarf_lineaddr(dwarf_onesrcline(lines, 0), &start) != 0 ||
        start > 1)
        return 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit->top, next, &base, &start, &end)) > 0;)
        if (start > 1)
            *td_map_at(&live_ends, end) = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_end = false;
        dwarf_lineendsequence(dwarf_onesrcline(lines, i), &is_end);
        if (is_end && dwarf_lineaddr(dwarf_onesrcline(lines, i), &end) == 0 &&
            td_map_remove(&live_ends, end) == TD_NONE)
            limit = end + 1;
    }
    td_map_fini(&live_ends);
    return limit;
}

static void add_lines(struct unit *unit)
{
    Dwarf_Addr sound_from = UINT64_MAX;
    find_within(unit, &unit->top);
    for (size_t i = 0; i < unit->within.count; i++) {
        struct td_lookup *lookup = &unit->findings->lookups.items[unit->within.items[i]];
        if (!lookup->step || (lookup->is_return && !unit->shows_lines))
            continue;
        sound_from = sound_from == UINT64_MAX ? end_of_dropped_lines(unit) : sound_from;
        Dwarf_Line *line = lookup->address >= sound_from ? dwarf_getsrc_die(&unit->top, lookup->address) : NULL;
        int number;
        if (line && dwarf_lineno(line, &number) == 0 && number > 0)
            lookup->step = with_source(unit->findings, lookup->step,
                                       intern_source(unit, dwarf_linesrc(line, NULL, NULL), (uint64_t)number));
    }
}

static void read_units(const struct td_search *search, Dwarf *dwarf)
{
    struct unit unit = {search, search->findings, .shows_lines = search->library->options.shows_lines};
    for (Dwarf_CU *next = NULL;
         !td_search_is_cancelled(search) && dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit.top, NULL) == 0;) {
        if (unit.top.addr && find_within(&unit, &unit.top)) {
            walk_entries(&unit);
            add_lines(&unit);
        }
    }
    td_vec_free(&unit.within);
}

void td_dwarf_read(const struct td_search *search, const struct td_binary *binary)
{
    const struct td_elf *file = binary->debug.elf ? &binary->debug : &binary->program;
    Dwarf *dwarf = td_elf_section(file->elf, ".debug_info") ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL,
          *more = NULL;
    struct td_elf shared = {0};
    const char *path;
    const void *id;
    ssize_t id_size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id) : -1;
    if (id_size > 0 && td_binary_find_shared(search, binary, path, td_cursor_over(id, (size_t)id_size), &shared))
        more = dwarf_begin_elf(shared.elf, DWARF_C_READ, NULL);
    if (more)
        dwarf_setalt(dwarf, more);
    if (id_size == 0 || more) /* or libdw would take any file at that path */
        read_units(search, dwarf);
    dwarf_end(dwarf);
    dwarf_end(more);
    td_elf_fini(&shared);
}
