#include "symbols/pdb.h"

#include "symbols/msf.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    INFO_STREAM = 1,
    DBI_STREAM = 3,
    DBI_HEADER_SIZE = 64,
    MACHINE_X86 = 0x14c,
    PUBLIC_IS_CODE = 3,
    SECTION_RUNS = 0x20000020
};
/* The parts of the DBI stream, and the streams that the last of them lists. */
enum { MODULES, CONTRIBUTIONS, SECTION_MAP, FILES, TYPE_SERVERS, EDITS, EXTRAS, DBI_PARTS };
enum { MAP_TO_SOURCE = 3, SECTION_HEADERS = 5, ORIGINAL_HEADERS = 10 };
enum record {
    THUNK = 0x1102,
    PUBLIC = 0x110e,
    LOCAL_PROCEDURE = 0x110f,
    GLOBAL_PROCEDURE = 0x1110,
    SEPARATED_CODE = 0x1132,
    LOCAL_PROCEDURE_WITH_ID = 0x1146,
    GLOBAL_PROCEDURE_WITH_ID = 0x1147,
};

struct section {
    uint64_t start, size;
    bool has_code;
};

struct pdb {
    struct td_msf msf;
    struct td_text dbi, stream;
    struct td_cursor parts[DBI_PARTS];
    uint16_t records, machine;
    TD_VEC(struct section) sections;
    struct td_symtab procedures, publics, contributions;
    bool is_damaged;
};

/* Tools that change a PDB raise the age in its first stream, but not that in the DBI stream. */
bool td_pdb_check(const struct td_search *search, struct td_mapping *file, const void *context,
                  struct td_error *why_not)
{
    struct td_msf msf;
    struct td_text bytes = {0}, id = {0};
    bool ok = td_msf_open(&msf, td_mapping_cursor(file), why_not);
    struct td_cursor c = td_cursor_at(td_msf_read(&msf, INFO_STREAM, DBI_HEADER_SIZE, &bytes), 8);
    uint32_t age = td_cursor_u32(&c);
    uint64_t first = td_cursor_u64(&c), second = be64toh(htole64(td_cursor_u64(&c)));
    c = td_cursor_at(td_msf_read(&msf, DBI_STREAM, DBI_HEADER_SIZE, &bytes), 8);
    const uint32_t ages[] = {age, td_cursor_u32(&c)};
    bool is_same = false;
    (void)context;
    for (size_t i = 0; i < TD_COUNT(ages) && !is_same; i++) {
        td_text_truncate(&id, 0);
        td_text_printf(&id, "%08" PRIX32 "%04X%04X%016" PRIX64 "%" PRIX32, (uint32_t)first, (uint16_t)(first >> 32),
                       (uint16_t)(first >> 48), second, ages[i]);
        is_same = strcmp(id.bytes, td_search_text(search, search->module->build_id)) == 0;
    }
    ok = ok && (is_same || td_fail(why_not, TD_ERR_FORMAT, "another build: it is %s", id.bytes));
    td_msf_close(&msf);
    td_text_fini(&bytes);
    td_text_fini(&id);
    return ok;
}

static struct td_cursor read_stream(struct pdb *pdb, uint32_t stream, uint64_t most)
{
    const struct td_cursor bytes = td_msf_read(&pdb->msf, stream, most, &pdb->stream);
    pdb->is_damaged |= bytes.overrun;
    return bytes;
}

static struct td_cursor read_extra(struct pdb *pdb, size_t index)
{
    struct td_cursor at = td_cursor_at(pdb->parts[EXTRAS], index * sizeof(uint16_t));
    uint16_t stream = td_cursor_u16(&at);
    return read_stream(pdb, at.overrun || stream == UINT16_MAX ? TD_NONE : stream, UINT32_MAX);
}

static void read_dbi(struct pdb *pdb)
{
    struct td_cursor rest = td_msf_read(&pdb->msf, DBI_STREAM, UINT32_MAX, &pdb->dbi),
                     header = td_cursor_at(td_cursor_split(&rest, DBI_HEADER_SIZE), 20);
    uint32_t sizes[DBI_PARTS];
    pdb->records = (uint16_t)td_cursor_u32(&header);
    for (size_t i = MODULES; i <= TYPE_SERVERS; i++)
        sizes[i] = td_cursor_u32(&header);
    td_cursor_skip(&header, sizeof(uint32_t));
    sizes[EXTRAS] = td_cursor_u32(&header);
    sizes[EDITS] = td_cursor_u32(&header);
    pdb->machine = (uint16_t)(td_cursor_u32(&header) >> 16);
    for (size_t i = 0; i < DBI_PARTS; i++)
        pdb->parts[i] = td_cursor_split(&rest, sizes[i]);
    pdb->is_damaged |= rest.overrun;
}

/* The PDB of a precompiled .NET image has only its sections' sizes. They are used if they add up to the image's. */
static void work_out_sections(struct pdb *pdb, uint64_t image_size)
{
    static const uint64_t alignments[] = {0x1000, 0x2000, 0x10000, 0x200};
    enum { ENTRY_SIZE = 20, SIZE_AT = 16, PAGE = 0x1000 };
    for (size_t i = 0; i < TD_COUNT(alignments) && !pdb->sections.count; i++) {
        uint64_t start = alignments[i];
        for (struct td_cursor rest = td_cursor_at(pdb->parts[SECTION_MAP], 4); rest.left >= ENTRY_SIZE;) {
            td_cursor_skip(&rest, SIZE_AT);
            uint64_t size = td_cursor_u32(&rest);
            if (size == UINT32_MAX) /* of absolute addresses */
                continue;
            td_vec_push(&pdb->sections, (struct section){start, size, true});
            start += size + -size % alignments[i];
        }
        if (start + -start % PAGE != image_size + -image_size % PAGE)
            pdb->sections.count = 0;
    }
}

static void read_sections(struct pdb *pdb, struct td_cursor headers)
{
    enum { HEADER_SIZE = 40 };
    while (headers.left >= HEADER_SIZE) {
        td_cursor_skip(&headers, 8);
        uint32_t size = td_cursor_u32(&headers), start = td_cursor_u32(&headers);
        td_cursor_skip(&headers, 20);
        td_vec_push(&pdb->sections, (struct section){start, size, td_cursor_u32(&headers) & SECTION_RUNS});
    }
}

/* An image that was rearranged after linking has a map back to the addresses that its symbols have. */
static uint64_t original_address(struct td_cursor map, uint64_t address)
{
    uint64_t found = UINT64_MAX;
    for (size_t low = 0, high = map.left / sizeof(uint64_t); low < high;) {
        struct td_cursor entry = td_cursor_at(map, (low + high) / 2 * sizeof(uint64_t));
        uint32_t from = td_cursor_u32(&entry), to = td_cursor_u32(&entry);
        if (from <= address) {
            found = to ? address - from + to : UINT64_MAX;
            low = (low + high) / 2 + 1;
        } else {
            high = (low + high) / 2;
        }
    }
    return found;
}

/* UINT64_MAX unless it lies in a section of code. */
static uint64_t address_of(const struct pdb *pdb, uint16_t number, uint32_t offset)
{
    const struct section *section = number - 1U < pdb->sections.count ? &pdb->sections.items[number - 1] : NULL;
    return section && section->has_code && offset < section->size ? section->start + offset : UINT64_MAX;
}

static uint64_t take_address(const struct pdb *pdb, struct td_cursor *c)
{
    uint32_t offset = td_cursor_u32(c);
    return address_of(pdb, td_cursor_u16(c), offset);
}

static void add_symbol(struct td_symtab *table, uint64_t address, uint64_t size, struct td_cursor name)
{
    if (address != UINT64_MAX)
        td_symtab_add(table, address, size, name, 0);
}

static struct td_cursor next_record(struct td_cursor *rest, uint16_t *kind)
{
    struct td_cursor record = td_cursor_split(rest, td_cursor_u16(rest));
    *kind = td_cursor_u16(&record);
    return record;
}

/* Code that was moved away from its procedure follows that procedure's record. */
static void read_procedures(struct pdb *pdb, struct td_cursor rest)
{
    struct td_cursor name = {0};
    uint64_t address = UINT64_MAX;
    while (rest.left) {
        uint16_t kind;
        struct td_cursor c = next_record(&rest, &kind);
        if (kind == LOCAL_PROCEDURE || kind == GLOBAL_PROCEDURE || kind == LOCAL_PROCEDURE_WITH_ID ||
            kind == GLOBAL_PROCEDURE_WITH_ID || kind == THUNK) {
            td_cursor_skip(&c, 12);
            uint32_t size = kind == THUNK ? 0 : td_cursor_u32(&c);
            td_cursor_skip(&c, kind == THUNK ? 0 : 12);
            address = take_address(pdb, &c);
            size = kind == THUNK ? td_cursor_u16(&c) : size;
            td_cursor_skip(&c, 1);
            name = td_cursor_text(&c);
            add_symbol(&pdb->procedures, size ? address : UINT64_MAX, size, name);
        } else if (kind == SEPARATED_CODE) {
            td_cursor_skip(&c, 8);
            uint32_t size = (uint32_t)td_cursor_u64(&c), offset = td_cursor_u32(&c), parent_offset = td_cursor_u32(&c);
            uint64_t start = address_of(pdb, td_cursor_u16(&c), offset);
            add_symbol(&pdb->procedures,
                       size && address_of(pdb, td_cursor_u16(&c), parent_offset) == address ? start : UINT64_MAX, size,
                       name);
        }
    }
}

static void read_modules(struct pdb *pdb)
{
    enum { STREAM_AT = 34, FIXED_SIZE = 64 };
    for (struct td_cursor rest = pdb->parts[MODULES]; rest.left >= FIXED_SIZE;) {
        struct td_cursor fixed = td_cursor_at(td_cursor_split(&rest, FIXED_SIZE), STREAM_AT);
        uint16_t stream = td_cursor_u16(&fixed);
        td_cursor_text(&rest);
        td_cursor_text(&rest);
        td_cursor_skip(&rest, -(pdb->parts[MODULES].left - rest.left) % 4);
        if (stream != UINT16_MAX)
            read_procedures(pdb, td_cursor_at(read_stream(pdb, stream, td_cursor_u32(&fixed)), sizeof(uint32_t)));
    }
}

/* On x86 a C function is "_name", "_name@8" or "@name@8". */
static struct td_cursor without_convention(struct td_cursor name)
{
    if (!td_cursor_starts_with(name, "_") && !td_cursor_starts_with(name, "@"))
        return name;
    td_cursor_skip(&name, 1);
    const uint8_t *at = name.left ? memrchr(name.pos, '@', name.left) : NULL;
    if (at && at + 1 < name.pos + name.left && isdigit(at[1]))
        name.left = (size_t)(at - name.pos);
    return name;
}

/* Older linkers do not mark which publics are functions, so the section decides. */
static void read_publics(struct pdb *pdb)
{
    for (struct td_cursor rest = read_stream(pdb, pdb->records, UINT32_MAX); rest.left;) {
        uint16_t kind;
        struct td_cursor c = next_record(&rest, &kind);
        bool is_function = td_cursor_u32(&c) & PUBLIC_IS_CODE;
        uint64_t address = kind == PUBLIC ? take_address(pdb, &c) : UINT64_MAX;
        if (address == UINT64_MAX)
            continue;
        const struct td_cursor name = td_cursor_text(&c);
        td_symtab_add(&pdb->publics, address, 0, pdb->machine == MACHINE_X86 ? without_convention(name) : name,
                      is_function);
    }
    for (size_t i = 0; i < pdb->sections.count; i++)
        td_symtab_add(&pdb->publics, pdb->sections.items[i].start + pdb->sections.items[i].size, 0,
                      td_cursor_over("", 0), -1);
}

static void read_contributions(struct pdb *pdb)
{
    enum { FIRST_ENTRY_SIZE = 28, LATER_ENTRY_SIZE = 32, LATER_VERSION = 20140516 };
    struct td_cursor rest = pdb->parts[CONTRIBUTIONS];
    size_t entry_size =
        td_cursor_u32(&rest) == UINT32_C(0xeffe0000) + LATER_VERSION ? LATER_ENTRY_SIZE : FIRST_ENTRY_SIZE;
    while (rest.left >= entry_size) {
        struct td_cursor entry = td_cursor_split(&rest, entry_size);
        uint16_t section = (uint16_t)td_cursor_u32(&entry);
        uint32_t offset = td_cursor_u32(&entry), size = td_cursor_u32(&entry);
        add_symbol(&pdb->contributions, size ? address_of(pdb, section, offset) : UINT64_MAX, size,
                   td_cursor_over("", 0));
    }
}

/* A public has no size. It ends with the piece that the linker took it from, and with its procedure if it has one. */
static void bound_publics(struct pdb *pdb)
{
    for (size_t i = 0; i < pdb->publics.symbols.count; i++) {
        struct td_symbol *symbol = &pdb->publics.symbols.items[i];
        const struct td_symbol *bounds[] = {td_symtab_at(&pdb->contributions, symbol->start),
                                            td_symtab_at(&pdb->procedures, symbol->start)};
        for (size_t b = 0; b < TD_COUNT(bounds); b++)
            if (bounds[b])
                symbol->size = TD_MIN(symbol->size, bounds[b]->start + bounds[b]->size - symbol->start);
    }
}

static void name_lookups(struct pdb *pdb, struct td_findings *findings)
{
    read_modules(pdb);
    td_symtab_sort(&pdb->procedures, 0);
    read_publics(pdb);
    td_symtab_sort(&pdb->publics, 0);
    read_contributions(pdb);
    td_symtab_sort(&pdb->contributions, 0);
    bound_publics(pdb);
    if (!pdb->is_damaged) {
        td_findings_fill(findings, &pdb->procedures);
        td_findings_fill(findings, &pdb->publics);
    }
}

bool td_pdb_read(struct td_cursor file, const struct td_module *module, struct td_findings *findings,
                 struct td_error *err)
{
    struct pdb pdb = {.is_damaged = false};
    bool ok = td_msf_open(&pdb.msf, file, err);
    read_dbi(&pdb);
    const struct td_cursor map = read_extra(&pdb, MAP_TO_SOURCE);
    for (size_t i = 0; map.left && i < findings->lookups.count; i++)
        findings->lookups.items[i].address = original_address(map, findings->lookups.items[i].address);
    read_sections(&pdb, read_extra(&pdb, map.left ? ORIGINAL_HEADERS : SECTION_HEADERS));
    if (!map.left)
        work_out_sections(&pdb, module->size);
    name_lookups(&pdb, findings);
    ok = ok && (!pdb.is_damaged || td_fail(err, TD_ERR_FORMAT, "a PDB file that is cut off or damaged")) &&
         (pdb.sections.count || td_fail(err, TD_ERR_FORMAT, "it does not say where the image's sections lie"));

    td_msf_close(&pdb.msf);
    td_text_fini(&pdb.dbi);
    td_text_fini(&pdb.stream);
    td_vec_free(&pdb.sections);
    td_symtab_fini(&pdb.procedures);
    td_symtab_fini(&pdb.publics);
    td_symtab_fini(&pdb.contributions);
    return ok;
}
