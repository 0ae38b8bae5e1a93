/* symbols/kallsyms.c: the names of the Linux kernel and its modules. They share one list, which must be of the kernel
 * that was recorded, and for modules of that boot. */
#include "symbols/elf.h"

#include <archive.h>
#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

enum { CHUNK_SIZE = 1 << 16, MAX_FILE_SIZE = 512 << 20 };

struct td_kallsyms {
    struct td_search search; /* for the list, with findings of its own */
    struct td_symtab table;
    uint64_t shift; /* from the trace's addresses to the list's */
    bool has_modules;
};

/* How a list is known to be the right one. */
enum proof { OF_THIS_BOOT, OF_THIS_BUILD, BY_THE_USER };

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
        bool is_code = (line.type == 't' || line.type == 'w') && !td_cursor_equals(line.name, "_etext") &&
                       !td_cursor_equals(line.name, "_einittext");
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

static bool is_running_build(const struct td_search *search)
{
    struct td_text text = {0};
    struct td_error ignored;
    bool same = !search->module->build_id && td_recorded_here(search->library->trace);
    if (search->module->build_id)
        read_all("/sys/kernel/notes", &text, &ignored);
    for (struct td_cursor notes = td_cursor_over(text.bytes, text.length); notes.left && !same;) {
        uint64_t name_size = td_cursor_u32(&notes), size = td_cursor_u32(&notes), type = td_cursor_u32(&notes);
        const struct td_cursor name = td_cursor_split(&notes, (name_size + 3) & ~UINT64_C(3)),
                               body = td_cursor_split(&notes, size);
        td_cursor_skip(&notes, -size & 3);
        same = type == NT_GNU_BUILD_ID && td_cursor_starts_with(name, ELF_NOTE_GNU) &&
               td_is_recorded_id(body, td_search_text(search, search->module->build_id));
    }
    td_text_fini(&text);
    return same;
}

static const struct td_frame *kernel_frame_of(const struct td_kallsyms *list, uint32_t node)
{
    const struct td_trace *trace = list->search.library->trace;
    const struct td_frame *frame =
        &trace->frames[node < trace->node_count && trace->nodes[node].frame < trace->frame_count
                           ? trace->nodes[node].frame
                           : 0];
    return frame->module == list->search.module - trace->modules ? frame : NULL;
}

static const char *name_of_node(const struct td_kallsyms *list, uint32_t node)
{
    const struct td_frame *frame = kernel_frame_of(list, node);
    const char *name =
        frame ? td_symtab_find(&list->table, list->search.module->base + frame->offset + list->shift) : NULL;
    return name ? name : "";
}

/* A kernel is moved by whole blocks. With another build's names, small functions would not be seen to call each other.
 */
static bool fits_when_moved(const struct td_kallsyms *list)
{
    static const char *const calls[][2] = {{"schedule", "__schedule"},
                                           {"entry_SYSCALL_64_after_hwframe", "do_syscall_64"},
                                           {"el0t_64_sync_handler", "el0_svc"}};
    enum { LEAST_MOVE = 1 << 16 };
    const struct td_trace *trace = list->search.library->trace;
    for (uint32_t node = 1; list->shift % LEAST_MOVE == 0 && node < trace->node_count; node++) {
        const char *callee = name_of_node(list, node);
        for (size_t i = 0; i < TD_COUNT(calls); i++)
            if (strcmp(callee, calls[i][1]) == 0 &&
                strcmp(name_of_node(list, trace->nodes[node].parent), calls[i][0]) == 0)
                return true;
    }
    return false;
}

/* perf may file this machine's list under the build id of another's recording, so the stacks must not speak against it.
 */
static bool is_refuted(const struct td_kallsyms *list)
{
    enum { CALLS_ENOUGH_TO_TELL = 100 };
    const struct td_trace *trace = list->search.library->trace;
    size_t calls = 0;
    for (uint32_t node = 1; node < trace->node_count && calls < CALLS_ENOUGH_TO_TELL; node++)
        calls += kernel_frame_of(list, node) && kernel_frame_of(list, trace->nodes[node].parent);
    return calls == CALLS_ENOUGH_TO_TELL && !fits_when_moved(list);
}

static void tell(const struct td_kallsyms *list, const char *before, const char *after)
{
    char *sentence = td_format("%s%s", before, after);
    td_basis_add_notice(&list->search.findings->basis, sentence);
    free(sentence);
}

static bool has_names(const struct td_symtab *table)
{
    for (size_t i = 0; i < table->names.length; i++)
        if (table->names.bytes[i])
            return true;
    return false;
}

static bool try_list(struct td_kallsyms *list, const char *path, enum proof proof)
{
    const struct td_search *search = &list->search;
    const struct td_module *kernel = search->module;
    struct td_text text = {0};
    struct td_error why_not;
    bool is_read = read_all(path, &text, &why_not);
    uint64_t anchor = is_read ? parse(&list->table, search->library->trace, td_text_get(&text),
                                      kernel->anchor ? td_search_text(search, kernel->anchor) : "_text")
                              : 0;
    td_text_fini(&text);
    is_read = is_read && (anchor || proof != BY_THE_USER || has_names(&list->table));
    list->shift = anchor - kernel->base;
    list->has_modules = !list->shift;

    bool ok = anchor && (!list->shift || (kernel->base && proof == OF_THIS_BUILD) ||
                         (proof == BY_THE_USER && fits_when_moved(list)));
    ok = ok && !(proof == OF_THIS_BUILD && is_refuted(list));
    if (ok)
        td_search_add_source(search, path);
    else
        td_search_note(search, path,
                       !is_read ? (access(path, F_OK) == 0 ? "it cannot be read" : "not there")
                       : anchor || proof == BY_THE_USER
                           ? "not from the kernel and boot that were recorded"
                           : "its addresses are hidden from this user; see kernel.kptr_restrict");
    if (proof == BY_THE_USER && !ok)
        tell(list, path,
             is_read ? " is not from the kernel and boot that were recorded, so its names are not used."
                     : " cannot be read as a list of kernel symbols, so its names are not used.");
    else if (proof == BY_THE_USER && list->shift)
        tell(list, path,
             " is from another boot. The stacks suggest that it is of the same kernel, so its names are used, but not "
             "those of modules.");
    if (!ok)
        td_symtab_fini(&list->table);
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
        if (function)
            td_text_printf(&text, "%" PRIx64 " t %s\n%" PRIx64 " d end\n", address, function, address + 1);
    }
    td_memo_write(name, (const struct td_cursor[]){td_cursor_over(td_text_get(&text), text.length + 1)}, 1);
    td_text_fini(&text);
}

static void find_list(struct td_kallsyms *list)
{
    static const char *const settings[] = {"kptr_restrict", "perf_event_paranoid"}; /* who may see its addresses */
    const struct td_search *search = &list->search;
    const struct td_trace *trace = search->library->trace;
    const struct td_memo_name name = {trace->index_path, ".kallsyms", td_index_identity(&trace->index)};
    bool is_running = is_running_build(search), is_this_boot = is_running && td_recorded_since_boot(trace);
    struct td_cursor excerpt;
    struct td_index memo;
    if (is_this_boot && try_list(list, "/proc/kallsyms", OF_THIS_BOOT)) {
        save_excerpt(&list->table, trace, name);
        return;
    }
    if (td_memo_open(&memo, name, &excerpt, 1)) {
        parse(&list->table, trace, (const char *)excerpt.pos, "");
        *list = (struct td_kallsyms){list->search, list->table, .has_modules = true};
        td_search_add_source(search, "/proc/kallsyms, as it was when the trace was first opened");
        td_index_close(&memo);
        return;
    }
    for (size_t i = 0; is_running && i < TD_COUNT(settings); i++)
        td_basis_consult_setting(&search->findings->basis, settings[i]);
    if (!is_running)
        td_search_note(search, "/proc/kallsyms", "this machine runs another kernel");
    if (!search->module->build_id)
        return;
    char *folder = td_build_id_folder(td_search_text(search, search->module->build_id)),
         *path = td_format("%s/kallsyms", folder);
    td_basis_consult(&search->findings->basis, path);
    if (!try_list(list, path, OF_THIS_BUILD) && is_running && !is_this_boot)
        try_list(list, "/proc/kallsyms", OF_THIS_BUILD);
    free(folder);
    free(path);
}

static struct td_kallsyms *load_list(const struct td_search *search)
{
    const struct td_trace *trace = search->library->trace;
    const char *given = search->library->options.kallsyms;
    struct td_kallsyms *list = td_alloc(1, sizeof *list);
    list->search = (struct td_search){search->library, NULL, td_findings_new(), search->progress, false};
    for (size_t i = 0; i < trace->module_count && !list->search.module; i++)
        list->search.module = trace->modules[i].kind == TD_MODULE_KERNEL ? &trace->modules[i] : NULL;
    if (given)
        td_basis_consult(&list->search.findings->basis, given);
    if (list->search.module && given)
        try_list(list, given, BY_THE_USER);
    else if (list->search.module)
        find_list(list);
    return list;
}

void td_kallsyms_free(struct td_kallsyms *kallsyms)
{
    if (kallsyms) {
        td_findings_free(kallsyms->search.findings);
        td_symtab_fini(&kallsyms->table);
    }
    free(kallsyms);
}

static void aim_lookups(struct td_findings *findings, uint64_t base)
{
    for (size_t i = 0; i < findings->lookups.count; i++)
        findings->lookups.items[i].address = base + findings->lookups.items[i].offset;
}

void td_search_kernel(const struct td_search *search)
{
    struct td_library *library = search->library;
    struct td_findings *findings = search->findings;
    bool is_kernel = search->module->kind == TD_MODULE_KERNEL;
    pthread_mutex_lock(&library->kernel_lock);
    const struct td_kallsyms *list = library->kallsyms = library->kallsyms ? library->kallsyms : load_list(search);
    pthread_mutex_unlock(&library->kernel_lock);

    const struct td_findings *shared = list->search.findings;
    td_basis_merge(&findings->basis, &shared->basis);
    td_text_add(&findings->tried, td_text_get(&shared->tried));
    aim_lookups(findings, search->module->base + list->shift);
    if ((is_kernel || list->has_modules) && td_findings_fill(findings, &list->table)) {
        td_search_add_source(search, td_text_get(&shared->source));
        return;
    }
    if (shared->source.length)
        td_search_note(search, shared->source.bytes, "it does not have this module where it was recorded");
    aim_lookups(findings, 0);
    if (search->module->build_id)
        td_search_elf(search);
    if (is_kernel && !findings->source.length && !library->options.kallsyms)
        td_basis_add_notice(&findings->basis,
                            "Kernel functions have no names, so waits are harder to tell apart. "
                            "Give the recorded machine's /proc/kallsyms as --kallsyms, and its files as --symfs.");
}
