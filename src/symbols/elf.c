#include "symbols/elf.h"

#include <gelf.h>
#include <sys/utsname.h>
#include <unistd.h>

struct elf_file {
    int fd;
    Elf *elf;
    struct stat status;
    struct td_text build_id;
};

static void read_build_id(struct td_cursor notes, struct td_text *hex)
{
    while (notes.left && !hex->length) {
        uint64_t name_size = td_cursor_u32(&notes), size = td_cursor_u32(&notes), type = td_cursor_u32(&notes);
        const struct td_cursor name = td_cursor_split(&notes, (name_size + 3) & ~UINT64_C(3));
        struct td_cursor body = td_cursor_split(&notes, size);
        td_cursor_skip(&notes, -size & 3);
        while (type == NT_GNU_BUILD_ID && td_cursor_starts_with(name, ELF_NOTE_GNU) && body.left)
            td_text_printf(hex, "%02x", td_cursor_u8(&body));
    }
}

/* Older perf pads a short id with zeros to 20 bytes, and every perf cuts a longer one there. */
static bool same_build_id(const char *found, const char *recorded)
{
    size_t length = TD_MIN(strlen(found), (size_t)40);
    return length && strncmp(found, recorded, length) == 0 && !recorded[length + strspn(recorded + length, "0")];
}

bool td_notes_have_build_id(struct td_cursor notes, const char *build_id)
{
    struct td_text found = {0};
    read_build_id(notes, &found);
    bool same = same_build_id(td_text_get(&found), build_id);
    td_text_fini(&found);
    return same;
}

bool td_recorded_here(const struct td_trace *trace)
{
    struct utsname here;
    return uname(&here) == 0 && strcmp(here.nodename, td_trace_text(trace, trace->facts.host)) == 0 &&
           strcmp(here.release, td_trace_text(trace, trace->facts.kernel_release)) == 0;
}

static void close_elf(struct elf_file *file)
{
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    td_text_fini(&file->build_id);
    *file = (struct elf_file){.fd = -1};
}

/* Takes `path`. */
static bool open_elf(struct elf_file *file, struct td_basis *basis, char *path)
{
    struct td_error ignored;
    *file = (struct elf_file){0};
    td_basis_consult(basis, path);
    if (td_file_open(path, &file->fd, &file->status, &ignored))
        file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
    free(path);
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF) {
        close_elf(file);
        return false;
    }
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section)) != NULL;) {
        const Elf_Data *data =
            gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf)
            read_build_id(td_cursor_over(data->d_buf, data->d_size), &file->build_id);
    }
    return true;
}

/* With no build id on record, a file is trusted if the user supplied it, or if it is the same inode on the same
 * machine and has not changed since. */
static bool is_recorded_file(const struct elf_file *file, const struct td_trace *trace, const struct td_module *module,
                             bool supplied)
{
    if (module->build_id)
        return same_build_id(td_text_get(&file->build_id), td_trace_text(trace, module->build_id));
    const struct td_facts *facts = &trace->facts;
    int64_t recorded_ns =
        facts->wall_start_ns == TD_NULL ? facts->saved_ns : td_add(facts->wall_start_ns, facts->duration_ns);
    int64_t changed_ns = td_timespec_ns(file->status.st_ctim);
    return supplied || (td_recorded_here(trace) && module->inode == file->status.st_ino && changed_ns <= recorded_ns);
}

/* Among aliases: one with a size, then the strongest binding, the fewest leading underscores and the longest name. */
static int32_t rank_of(const GElf_Sym *symbol, const char *name)
{
    int binding = GELF_ST_BIND(symbol->st_info);
    int32_t strength = (symbol->st_size ? 4 : 0) + (binding == STB_GLOBAL ? 2 : binding == STB_LOCAL);
    return strength << 20 | (int32_t)(15 - TD_MIN(strspn(name, "_"), 15U)) << 16 |
           (int32_t)TD_MIN(strlen(name), 0xffffU);
}

typedef TD_VEC(GElf_Phdr) segments;

static void add_symbol(struct td_symtab *table, const segments *code, const GElf_Sym *symbol, const char *name)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol->st_shndx == SHN_UNDEF || !name || !*name)
        return;
    for (size_t i = 0; i < code->count; i++) {
        uint64_t within = symbol->st_value - code->items[i].p_vaddr;
        if (within < code->items[i].p_filesz) /* a symbol with no size names only its own address */
            td_symtab_add(table, code->items[i].p_offset + within, TD_MAX(symbol->st_size, 1U),
                          td_cursor_over(name, strcspn(name, "@")), rank_of(symbol, name));
    }
}

/* Returns whether the file has a table of that type. */
static bool add_symbols(struct td_symtab *table, const segments *code, Elf *elf, uint32_t type)
{
    GElf_Ehdr file;
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; gelf_getehdr(elf, &file) && (section = elf_nextscn(elf, section)) != NULL;) {
        Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == type ? elf_getdata(section, NULL) : NULL;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            if (file.e_machine == EM_ARM)
                symbol.st_value &= ~UINT64_C(1); /* the Thumb bit */
            add_symbol(table, code, &symbol, elf_strptr(elf, header.sh_link, symbol.st_name));
        }
        if (data)
            return true;
    }
    return false;
}

static bool add_debug_symbols(struct td_symtab *table, const segments *code, struct td_basis *basis, const char *root,
                              const char *build_id)
{
    struct elf_file debug;
    if (strlen(build_id) < 3 ||
        !open_elf(&debug, basis, td_format("%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, build_id, build_id + 2)))
        return false;
    bool found = strcmp(td_text_get(&debug.build_id), build_id) == 0 && add_symbols(table, code, debug.elf, SHT_SYMTAB);
    close_elf(&debug);
    return found;
}

static void read_file(struct td_symtab *table, const struct elf_file *file, struct td_basis *basis, const char *root)
{
    segments code = {0};
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            td_vec_push(&code, segment);
    if (!add_symbols(table, &code, file->elf, SHT_SYMTAB) &&
        !add_debug_symbols(table, &code, basis, root, td_text_get(&file->build_id)))
        add_symbols(table, &code, file->elf, SHT_DYNSYM);
    td_symtab_sort(table, 0);
    td_vec_free(&code);
}

void td_elf_load(struct td_symtab *table, const struct td_trace *trace, const struct td_module *module,
                 const char *symfs, struct td_basis *basis, struct td_error *why_not)
{
    const char *root = symfs ? symfs : "", *path = td_trace_text(trace, module->path);
    struct elf_file file;

    elf_version(EV_CURRENT);
    if (!open_elf(&file, basis, td_format("%s%s", root, path)) &&
        !(symfs && open_elf(&file, basis, td_format("%s/%s", root, td_file_name(path)))))
        return;
    if (is_recorded_file(&file, trace, module, symfs != NULL))
        read_file(table, &file, basis, root);
    else if (module->build_id)
        td_error_set(why_not, TD_ERR_FORMAT, "%s%s is another build than the one recorded", root, path);
    close_elf(&file);
}
