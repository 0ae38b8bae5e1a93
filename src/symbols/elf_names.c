/* symbols/elf_names.c: the names of an ELF module, from its symbol tables and its debug information. */
#include "base/archive.h"
#include "symbols/dwarf.h"
#include "symbols/lists.h"
#include "symbols/plt.h"

#include <ctype.h>

/* Among aliases: one with a size, then the strongest binding, the fewest leading underscores and the longest name. */
static int32_t rank_of(const GElf_Sym *symbol, const char *name)
{
    int binding = GELF_ST_BIND(symbol->st_info);
    int32_t strength = (symbol->st_size ? 8 : 0) + (GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE ? 0 : 4) +
                       (binding == STB_GLOBAL ? 2 : binding == STB_LOCAL);
    return strength << 20 | (int32_t)(15 - TD_MIN(strspn(name, "_"), 15U)) << 16 |
           (int32_t)TD_MIN(strlen(name), 0xffffU);
}

struct reading {
    struct td_symtab table;
    const char *anchor; /* the symbol that a kernel's offsets count from */
    uint64_t anchor_address;
    size_t only_section; /* of a file whose sections have no addresses yet, or 0 */
};

static bool is_code(Elf *elf, size_t index, GElf_Shdr *header)
{
    return index && index < SHN_LORESERVE && gelf_getshdr(elf_getscn(elf, index), header) &&
           header->sh_flags & SHF_EXECINSTR && header->sh_size;
}

/* Only a table that has every function shows where one without a size ends. */
static void add_symbol(struct reading *reading, Elf *elf, const GElf_Sym *symbol, const char *name, bool is_whole)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    bool is_label =
        type == STT_NOTYPE && *name != '$' && *name != '.' && GELF_ST_VISIBILITY(symbol->st_other) != STV_HIDDEN;
    GElf_Shdr section;
    if (reading->anchor && strcmp(name, reading->anchor) == 0)
        reading->anchor_address = symbol->st_value;
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && !is_label) || !is_code(elf, symbol->st_shndx, &section) ||
        symbol->st_value - section.sh_addr >= section.sh_size ||
        (reading->only_section && symbol->st_shndx != reading->only_section))
        return;
    td_symtab_add(&reading->table, symbol->st_value, TD_MAX(symbol->st_size, is_whole ? 0U : 1U),
                  td_cursor_over(name, strcspn(name, "@")), rank_of(symbol, name));
}

/* Returns whether the file has that table. */
static bool add_symbols(struct reading *reading, Elf *elf, const char *table)
{
    Elf_Scn *section = elf ? td_elf_section(elf, table) : NULL;
    GElf_Ehdr file;
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!section || !gelf_getehdr(elf, &file) || !gelf_getshdr(section, &header))
        return false;
    Elf_Data *data = elf_getdata(section, NULL);
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        symbol.st_value &= file.e_machine == EM_ARM ? ~UINT64_C(1) : UINT64_MAX; /* the Thumb bit */
        if (name && *name)
            add_symbol(reading, elf, &symbol, name, header.sh_type == SHT_SYMTAB && header.sh_info > 1);
    }
    for (section = NULL; (section = elf_nextscn(elf, section)) != NULL;)
        if (is_code(elf, elf_ndxscn(section), &header) &&
            (!reading->only_section || elf_ndxscn(section) == reading->only_section))
            td_symtab_add(&reading->table, header.sh_addr + header.sh_size, 0, td_cursor_over("", 0), -1);
    return true;
}

/* MiniDebugInfo: a compressed file of the symbols that the dynamic table lacks. */
static bool add_mini_symbols(struct reading *reading, Elf *elf)
{
    const Elf_Data *data = elf_getdata(td_elf_section(elf, ".gnu_debugdata"), NULL);
    struct td_mapping file;
    struct td_error ignored;
    if (!data || !data->d_buf || !td_archive_expand(td_cursor_over(data->d_buf, data->d_size), &file, &ignored))
        return false;
    Elf *inner = elf_memory(file.bytes, file.size);
    bool has_some = add_symbols(reading, inner, ".symtab");
    elf_end(inner);
    td_mapping_close(&file);
    return has_some;
}

/* Nothing calls these: their addresses are put on the stack to be returned to. */
static void name_trampolines(struct td_findings *findings, const struct td_symtab *table)
{
    for (size_t i = 0; i < findings->lookups.count; i++) {
        struct td_lookup *lookup = &findings->lookups.items[i];
        const char *name = lookup->is_return ? td_symtab_find(table, lookup->address + 1) : NULL;
        if (name && (strcmp(name, "__restore_rt") == 0 || strcmp(name, "__kernel_rt_sigreturn") == 0 ||
                     strcmp(name, "__start_context") == 0))
            lookup->step =
                td_findings_add_step(findings, (struct td_step){.function = td_intern(&findings->strings, name)});
    }
}

static void move_lookups(struct td_findings *findings, uint64_t distance)
{
    for (size_t i = 0; i < findings->lookups.count; i++)
        findings->lookups.items[i].address += distance;
}

/* Breakpad's id is the start of the build id, written as a GUID. It counts from the first segment. */
static void try_breakpad(const struct td_search *search, const struct td_binary *binary)
{
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    char id[] = "000000000000000000000000000000000";
    GElf_Phdr first = {0};
    for (int i = 0; gelf_getphdr(binary->program.elf, i, &first) && first.p_type != PT_LOAD;)
        i++;
    for (size_t i = 0; i < 2 * TD_COUNT(order); i++)
        if ((size_t)order[i / 2] * 2 < binary->build_id.length)
            id[i] = (char)toupper(binary->build_id.bytes[(size_t)order[i / 2] * 2 + i % 2]);
    move_lookups(search->findings, -first.p_vaddr);
    if (binary->build_id.length)
        td_search_breakpad(search, td_search_text(search, search->module->name), id);
    move_lookups(search->findings, first.p_vaddr);
}

/* The kernel puts a module's first section of code at its start. */
static size_t first_code(Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;)
        if (is_code(elf, elf_ndxscn(section), &header))
            return elf_ndxscn(section);
    return SHN_LORESERVE;
}

static void read_tables(const struct td_search *search, const struct td_binary *binary, struct reading *reading)
{
    const struct td_elf *whole =
        binary->debug.elf && td_elf_section(binary->debug.elf, ".symtab") ? &binary->debug : &binary->program;
    if (search->module->kind == TD_MODULE_KERNEL)
        reading->anchor = search->module->anchor ? td_search_text(search, search->module->anchor) : "_text";
    if (search->module->kind == TD_MODULE_KERNEL_PART)
        reading->only_section = first_code(whole->elf);
    if (add_symbols(reading, whole->elf, ".symtab")) {
        td_search_add_source(search, whole->found.place);
    } else if (whole->elf) {
        try_breakpad(search, binary);
        bool is_whole = add_mini_symbols(reading, whole->elf);
        char *source = td_format("%s of %s", is_whole ? "MiniDebugInfo" : "exports", whole->found.place);
        if (add_symbols(reading, whole->elf, ".dynsym") || is_whole)
            td_search_add_source(search, source);
        else
            td_search_note(search, whole->found.place, "it has no symbols");
        free(source);
    }
    if (binary->program.elf)
        td_plt_add_symbols(&reading->table, binary->program.elf);
    td_symtab_sort(&reading->table, 0);
}

static void read_names(const struct td_search *search, const struct td_binary *binary)
{
    const struct td_symbol_options *options = &search->library->options;
    struct reading reading = {0};
    uint64_t bias = 0;
    if (!search->module->in_kernel && !td_binary_bias(binary, search->module, &bias)) {
        td_search_note(search, (binary->program.elf ? &binary->program : &binary->debug)->found.place,
                       "none of its code fits what was mapped");
        return;
    }
    move_lookups(search->findings, bias);
    read_tables(search, binary, &reading);
    move_lookups(search->findings, reading.anchor_address);
    if (!reading.anchor || reading.anchor_address)
        td_findings_fill(search->findings, &reading.table);
    name_trampolines(search->findings, &reading.table);
    td_symtab_fini(&reading.table);
    if (!search->module->in_kernel && (!options->hides_inlined || options->shows_lines))
        td_dwarf_read(search, binary);
}

static void tell_of_other_build(const struct td_search *search)
{
    const char *tried = td_text_get(&search->findings->tried), *end = strstr(tried, "\tanother build\n");
    const char *before = end ? memrchr(tried, '\n', (size_t)(end - tried)) : NULL, *start = before ? before + 1 : tried;
    const char *symfs = search->library->options.symfs;
    if (!end || !strchr(td_search_text(search, search->module->path), '/') ||
        (symfs && strncmp(start, symfs, strlen(symfs)) != 0))
        return;
    char *sentence =
        td_format("%.*s is another build than the one recorded, so its names are not used.", (int)(end - start), start);
    td_basis_add_notice(&search->findings->basis, sentence);
    free(sentence);
}

void td_search_elf(const struct td_search *search)
{
    struct td_binary binary = {0};
    bool has_program = td_binary_find_program(search, &binary, false);
    if (!has_program || !td_elf_section(binary.program.elf, ".debug_info") ||
        !td_elf_section(binary.program.elf, ".symtab"))
        td_binary_find_debug(search, &binary);
    if (!has_program && !binary.debug.elf)
        td_binary_find_program(search, &binary, true);
    if (binary.program.elf || binary.debug.elf)
        read_names(search, &binary);
    else
        tell_of_other_build(search);
    td_binary_fini(&binary);
}
