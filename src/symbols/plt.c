#include "symbols/plt.h"

enum { STUB_SIZE = 16, ARM64_HEADER_SIZE = 32, JUMP_SIZE = 6 };

struct imports {
    TD_VEC(const char *) names; /* in the order of their relocations; NULL where there is none */
    struct td_map by_slot;
};

/* A library that calls its own function through a resolver gives only the resolver's address. */
static const char *name_of(Elf *elf, Elf_Data *symbols, size_t strings, const GElf_Rela *relocation,
                           const struct td_map *resolvers)
{
    uint32_t index = GELF_R_SYM(relocation->r_info) ? (uint32_t)GELF_R_SYM(relocation->r_info)
                                                    : td_map_get(resolvers, (uint64_t)relocation->r_addend);
    GElf_Sym symbol;
    return index != TD_NONE && gelf_getsym(symbols, (int)index, &symbol) ? elf_strptr(elf, strings, symbol.st_name)
                                                                         : NULL;
}

static void read_imports(struct imports *imports, Elf *elf, const char *name)
{
    Elf_Scn *section = td_elf_section(elf, name);
    GElf_Shdr header, symbols_header;
    GElf_Rela relocation;
    GElf_Sym symbol;
    if (!gelf_getshdr(section, &header) || !gelf_getshdr(elf_getscn(elf, header.sh_link), &symbols_header))
        return;
    Elf_Data *data = elf_getdata(section, NULL), *symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
    struct td_map resolvers = {0};
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
            *td_map_at(&resolvers, symbol.st_value) = (uint32_t)i;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        td_vec_push(&imports->names, name_of(elf, symbols, symbols_header.sh_link, &relocation, &resolvers));
        if (td_vec_last(&imports->names))
            *td_map_at(&imports->by_slot, relocation.r_offset) = (uint32_t)imports->names.count - 1;
    }
    td_map_fini(&resolvers);
}

static void add_stub(struct td_symtab *table, const struct imports *imports, size_t import, uint64_t address,
                     uint64_t size)
{
    if (import >= imports->names.count || !imports->names.items[import])
        return;
    char *name = td_format("%s@plt", imports->names.items[import]);
    td_symtab_add(table, address, size, td_cursor_over(name, strlen(name)), INT32_MAX);
    free(name);
}

/* A stub jumps through its import's slot, maybe after an endbr64 and a bnd prefix. */
static void add_x86_stubs(struct td_symtab *table, const struct imports *imports, Elf_Scn *section)
{
    GElf_Shdr header;
    const Elf_Data *data = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    uint64_t size = data && header.sh_entsize ? header.sh_entsize : STUB_SIZE;
    for (uint64_t at = 0; data && data->d_buf && size <= data->d_size - at; at += size) {
        struct td_cursor stub = td_cursor_over((const uint8_t *)data->d_buf + at, size);
        td_cursor_skip(&stub, td_cursor_starts_with(stub, "\xf3\x0f\x1e\xfa") ? 4 : 0);
        td_cursor_skip(&stub, td_cursor_starts_with(stub, "\xf2"));
        if (stub.left < JUMP_SIZE || td_cursor_u16(&stub) != 0x25ff)
            continue;
        uint64_t distance = (uint64_t)(int64_t)(int32_t)td_cursor_u32(&stub);
        add_stub(table, imports, td_map_get(&imports->by_slot, header.sh_addr + at + size - stub.left + distance),
                 header.sh_addr + at, size);
    }
}

void td_plt_add_symbols(struct td_symtab *table, Elf *elf)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got"};
    struct imports imports = {0};
    GElf_Ehdr file;
    GElf_Shdr header;
    if (!gelf_getehdr(elf, &file))
        return;
    read_imports(&imports, elf, ".rela.plt");
    if (file.e_machine == EM_X86_64) {
        read_imports(&imports, elf, ".rela.dyn");
        for (size_t i = 0; i < TD_COUNT(sections); i++)
            add_x86_stubs(table, &imports, td_elf_section(elf, sections[i]));
    } else if (file.e_machine == EM_AARCH64 && gelf_getshdr(td_elf_section(elf, ".plt"), &header) &&
               header.sh_size == ARM64_HEADER_SIZE + imports.names.count * STUB_SIZE) {
        for (size_t i = 0; i < imports.names.count; i++)
            add_stub(table, &imports, i, header.sh_addr + ARM64_HEADER_SIZE + i * STUB_SIZE, STUB_SIZE);
    }
    td_vec_free(&imports.names);
    td_map_fini(&imports.by_slot);
}
