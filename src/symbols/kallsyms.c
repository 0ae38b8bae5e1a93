#include "symbols/kallsyms.h"

#include "symbols/elf.h"

#include <archive.h>
#include <ctype.h>
#include <inttypes.h>
#include <time.h>

enum { CHUNK_SIZE = 1 << 16, MAX_FILE_SIZE = 512 << 20 };

struct line {
    uint64_t address;
    char type;
    struct td_cursor name, module;
};

/* Reads a file that may be compressed, or may be in /proc and have no size. */
static bool read_all(const char *path, struct td_text *text, struct td_error *err)
{
    struct archive *archive = archive_read_new();
    struct archive_entry *entry;
    char *chunk = td_alloc(CHUNK_SIZE, 1);
    la_ssize_t count = -1;

    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_raw(archive);
    if (archive_read_open_filename(archive, path, CHUNK_SIZE) == ARCHIVE_OK &&
        archive_read_next_header(archive, &entry) == ARCHIVE_OK)
        while (text->length < MAX_FILE_SIZE && (count = archive_read_data(archive, chunk, CHUNK_SIZE)) > 0)
            td_text_append(text, chunk, (size_t)count);
    archive_read_free(archive);
    free(chunk);
    return count == 0 || td_fail(err, TD_ERR_FORMAT, "%s cannot be read as a list of kernel symbols", path);
}

static struct td_cursor next_word(const char **rest)
{
    const char *word = *rest + strspn(*rest, " \t\r");
    *rest = word + strcspn(word, " \t\r\n");
    return td_cursor_over(word, (size_t)(*rest - word));
}

/* "ADDRESS TYPE NAME [MODULE]". Returns false at the end; a line of another form has no name. */
static bool next_line(const char **rest, struct line *line)
{
    if (!**rest)
        return false;
    struct td_cursor address = next_word(rest), type = next_word(rest);
    *line = (struct line){.type = (char)tolower(td_cursor_u8(&type)), .name = next_word(rest)};
    line->module = next_word(rest);
    if (td_cursor_starts_with(address, "\xef\xbb\xbf"))
        td_cursor_skip(&address, 3);
    while (address.left) {
        int digit = td_cursor_u8(&address);
        if (!isxdigit(digit))
            line->name.left = 0;
        line->address = line->address << 4 | (uint64_t)((digit & 15) + (digit > '9' ? 9 : 0));
    }
    *rest += strcspn(*rest, "\n");
    *rest += **rest == '\n';
    return true;
}

/* Whether `tag`, such as "[snd_pcm]", names the module with this file name, such as "snd-pcm.ko.xz". */
static bool tag_names(struct td_cursor tag, const char *name)
{
    size_t length = strcspn(name, ".");
    if (tag.left != length + 2)
        return false;
    for (size_t i = 0; i < length; i++)
        if (tag.pos[i + 1] != (uint8_t)(name[i] == '-' ? '_' : name[i]))
            return false;
    return true;
}

/* Whether the symbol lies where its module lay when the trace was recorded. `hint` is the last module that matched. */
static bool module_in_place(const struct td_trace *trace, const struct line *line, size_t *hint)
{
    for (size_t tried = 0; tried < trace->module_count; tried++, *hint = (*hint + 1) % trace->module_count) {
        const struct td_module *module = &trace->modules[*hint];
        if (module->kind == TD_MODULE_KERNEL_PART && line->address - module->base < module->size)
            return tag_names(line->module, td_trace_text(trace, module->name));
    }
    return false;
}

/* Returns the address of the symbol `anchor`, or 0. */
static uint64_t parse(struct td_symtab *table, const struct td_trace *trace, const char *text, const char *anchor)
{
    uint64_t anchor_address = 0;
    size_t hint = 0;
    struct line line;
    /* Of aliases, the last is the one that perf prints. */
    for (int32_t rank = 0; next_line(&text, &line); rank++) {
        if (!line.module.left && td_cursor_equals(line.name, anchor))
            anchor_address = line.address;
        if (!line.name.left || line.type == 'a')
            continue;
        bool is_code = line.type == 't' || line.type == 'w';
        if (!is_code || (line.module.left && !module_in_place(trace, &line, &hint)))
            line.name.left = 0; /* it still ends the function before it */
        td_symtab_add(table, line.address, 0, line.name, line.name.left ? rank : -1);
    }
    /* A module's names end with the module, whatever comes next. */
    for (size_t i = 0; i < trace->module_count; i++)
        if (trace->modules[i].kind == TD_MODULE_KERNEL_PART)
            td_symtab_add(table, trace->modules[i].base, 0, td_cursor_over("", 0), -1);
    td_symtab_sort(table, UINT64_MAX);
    return anchor_address;
}

static bool is_running_kernel(const struct td_trace *trace, const struct td_module *kernel)
{
    struct timespec now, uptime;
    clock_gettime(CLOCK_REALTIME, &now);
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    int64_t recorded_ns = trace->facts.wall_start_ns == TD_NULL ? trace->facts.saved_ns : trace->facts.wall_start_ns;
    if (recorded_ns / TD_SECOND < now.tv_sec - uptime.tv_sec - 1) /* before this boot */
        return false;
    if (!kernel->build_id)
        return td_recorded_here(trace);

    struct td_text notes = {0};
    struct td_error ignored;
    bool same =
        read_all("/sys/kernel/notes", &notes, &ignored) &&
        td_notes_have_build_id(td_cursor_over(notes.bytes, notes.length), td_trace_text(trace, kernel->build_id));
    td_text_fini(&notes);
    return same;
}

static const char *anchor_of(const struct td_trace *trace, const struct td_module *kernel)
{
    return kernel->anchor ? td_trace_text(trace, kernel->anchor) : "_text";
}

/* False, with an empty table, unless the file has the kernel where it was recorded. */
static bool load_file(struct td_symtab *table, const struct td_trace *trace, const struct td_module *kernel,
                      const char *path, struct td_error *err)
{
    struct td_text text = {0};
    bool ok = read_all(path, &text, err);
    if (ok && parse(table, trace, td_text_get(&text), anchor_of(trace, kernel)) != kernel->base) {
        td_symtab_fini(table);
        ok = td_fail(err, TD_ERR_FORMAT, "%s is not from the kernel and boot that were recorded", path);
    }
    td_text_fini(&text);
    return ok;
}

/* The kernel's list is gone with the next boot, so the names of this trace's addresses are kept, in the same form. */
static void save_excerpt(const struct td_symtab *table, const struct td_trace *trace, struct td_memo_name name)
{
    struct td_text text = {0};
    for (size_t i = 0; i < trace->frame_count; i++) {
        const struct td_module *module =
            &trace->modules[trace->frames[i].module < trace->module_count ? trace->frames[i].module : 0];
        if (module->kind != TD_MODULE_KERNEL && module->kind != TD_MODULE_KERNEL_PART)
            continue;
        uint64_t address = module->base + trace->frames[i].offset;
        const char *function = td_symtab_find(table, address);
        td_text_printf(&text, "%" PRIx64 " %c %s\n", address, function ? 't' : 'd', function ? function : "none");
    }
    td_memo_write(name, (const struct td_cursor[]){td_cursor_over(td_text_get(&text), text.length + 1)}, 1);
    td_text_fini(&text);
}

static void load_own(struct td_symtab *table, const struct td_trace *trace, const struct td_module *kernel,
                     struct td_basis *basis)
{
    /* These decide who may see its addresses. */
    static const char *const settings[] = {"kptr_restrict", "perf_event_paranoid"};
    const struct td_memo_name name = {trace->index_path, ".kallsyms", td_index_identity(&trace->index)};
    struct td_error ignored;
    struct td_cursor excerpt;
    struct td_index memo;
    if (td_memo_open(&memo, name, &excerpt, 1)) {
        parse(table, trace, (const char *)excerpt.pos, "");
        td_index_close(&memo);
    } else if (is_running_kernel(trace, kernel)) {
        bool is_read = load_file(table, trace, kernel, "/proc/kallsyms", &ignored);
        if (is_read)
            save_excerpt(table, trace, name);
        for (size_t i = 0; !is_read && i < TD_COUNT(settings); i++)
            td_basis_consult_setting(basis, settings[i]);
    }
}

void td_kallsyms_load(struct td_symtab *table, const struct td_trace *trace, const char *path, struct td_basis *basis,
                      struct td_error *why_not)
{
    const struct td_module *kernel = NULL;
    for (size_t i = 0; i < trace->module_count && !kernel; i++)
        kernel = trace->modules[i].kind == TD_MODULE_KERNEL ? &trace->modules[i] : NULL;
    if (kernel && path) {
        td_basis_consult(basis, path);
        load_file(table, trace, kernel, path, why_not);
    } else if (kernel) {
        load_own(table, trace, kernel, basis);
    }
}
