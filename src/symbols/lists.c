#include "symbols/lists.h"

#include "base/units.h"
#include "symbols/stores.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

static struct td_cursor next_line(struct td_cursor *rest)
{
    if (td_cursor_starts_with(*rest, "\xef\xbb\xbf"))
        td_cursor_skip(rest, 3);
    const uint8_t *end = rest->left ? memchr(rest->pos, '\n', rest->left) : NULL;
    struct td_cursor line = td_cursor_split(rest, end ? (size_t)(end + 1 - rest->pos) : rest->left);
    while (line.left && isspace(line.pos[line.left - 1]))
        line.left--;
    return line;
}

static struct td_cursor next_word(struct td_cursor *line)
{
    size_t length = 0;
    while (length < line->left && !isblank(line->pos[length]))
        length++;
    const struct td_cursor word = td_cursor_split(line, length);
    while (line->left && isblank(*line->pos))
        td_cursor_skip(line, 1);
    return word;
}

/* The line is overrun unless that is a number. */
static uint64_t next_hex(struct td_cursor *line)
{
    struct td_cursor word = next_word(line);
    uint64_t number = 0;
    td_cursor_skip(&word, td_cursor_starts_with(word, "0x") ? strlen("0x") : 0);
    for (line->overrun |= !word.left; word.left;) {
        int digit = td_cursor_u8(&word);
        line->overrun |= !isxdigit(digit);
        number = number << 4 | (uint64_t)((digit & 15) + (digit > '9' ? 9 : 0));
    }
    return number;
}

/* "MODULE SYSTEM MACHINE ID NAME" */
static bool check_breakpad(const struct td_search *search, struct td_mapping *file, const void *id,
                           struct td_error *why_not)
{
    struct td_cursor rest = td_mapping_cursor(file), line = next_line(&rest);
    (void)search;
    while (!line.left && rest.left)
        line = next_line(&rest);
    if (!td_cursor_equals(next_word(&line), "MODULE"))
        return td_fail(why_not, TD_ERR_FORMAT, "not a Breakpad symbol file");
    next_word(&line);
    next_word(&line);
    const struct td_cursor found = next_word(&line);
    return (found.left == strlen(id) && strncasecmp((const char *)found.pos, id, found.left) == 0) ||
           td_fail(why_not, TD_ERR_FORMAT, "another build: it is %.*s", (int)TD_MIN(found.left, 64U),
                   (const char *)found.pos);
}

/* "FUNC [m] ADDRESS SIZE PARAMETERS NAME" and "PUBLIC [m] ADDRESS PARAMETERS NAME" */
static void read_breakpad(struct td_cursor rest, uint64_t end, struct td_symtab *table)
{
    while (rest.left) {
        struct td_cursor line = next_line(&rest), kind = next_word(&line);
        bool is_function = td_cursor_equals(kind, "FUNC");
        if (!is_function && !td_cursor_equals(kind, "PUBLIC"))
            continue;
        if (td_cursor_starts_with(line, "m "))
            next_word(&line);
        uint64_t address = next_hex(&line), size = is_function ? next_hex(&line) : 0;
        next_hex(&line);
        if (!line.overrun && (size || !is_function))
            td_symtab_add(table, address, size, line, is_function);
    }
    td_symtab_sort(table, end);
}

static void take_names(const struct td_search *search, struct td_wanted *wanted, struct td_symtab *table)
{
    if (wanted->place) {
        td_findings_fill(search->findings, table);
        td_search_add_source(search, wanted->place);
    }
    td_symtab_fini(table);
    td_wanted_fini(wanted);
}

void td_search_breakpad(const struct td_search *search, const char *name, const char *id)
{
    bool is_pe = search->module->kind == TD_MODULE_PE;
    char *file = td_format(
        "%.*s.sym", (int)(is_pe && strrchr(name, '.') ? (size_t)(strrchr(name, '.') - name) : strlen(name)), name);
    struct td_wanted wanted = {check_breakpad, .context = id};
    struct td_symtab table = {0};
    if (td_is_safe_name(name) && td_search_stores(search, &wanted, (struct td_store_key){name, id, file}))
        read_breakpad(td_mapping_cursor(&wanted.file), is_pe ? search->module->size : 0, &table);
    take_names(search, &wanted, &table);
    free(file);
}

/* The map names no build. One that the user supplied is trusted; one in /tmp must be as new as its process. */
static bool check_map(const struct td_search *search, struct td_mapping *file, const void *context,
                      struct td_error *why_not)
{
    const struct td_wanted *own = context;
    const struct td_trace *trace = search->library->trace;
    if (!file->size)
        return td_fail(why_not, TD_ERR_FORMAT, "it is empty");
    if (own && own->status.st_uid != geteuid() && own->status.st_uid != 0 && geteuid() != 0)
        return td_fail(why_not, TD_ERR_FORMAT, "it is another user's");
    for (uint32_t i = 0; own && trace->facts.wall_start_ns != TD_NULL && i < trace->tables[TD_PROCESSES].count; i++) {
        const struct td_life life = td_trace_process(trace, i);
        if (life.pid == search->module->pid && life.known & TD_SAW_START &&
            td_add(td_timespec_ns(own->status.st_mtim), TD_SECOND) < td_add(trace->facts.wall_start_ns, life.start_ns))
            return td_fail(why_not, TD_ERR_FORMAT, "it is older than the process");
    }
    return true;
}

/* The id that a running process has in its own container. */
static uint32_t inner_pid(uint32_t pid)
{
    char *path = td_format("/proc/%u/status", pid), line[256];
    FILE *status = fopen(path, "re");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "NSpid:", strlen("NSpid:")) == 0 && strrchr(line, '\t'))
            pid = (uint32_t)strtoul(strrchr(line, '\t'), NULL, 10);
    if (status)
        fclose(status);
    free(path);
    return pid;
}

/* "ADDRESS SIZE NAME". Code is replaced as a program runs, so later lines go before earlier ones. */
static void read_map(struct td_cursor rest, struct td_findings *findings)
{
    while (rest.left) {
        struct td_cursor line = next_line(&rest);
        uint64_t start = next_hex(&line), size = next_hex(&line);
        uint32_t step = 0;
        for (size_t i = td_findings_first(findings, start);
             !line.overrun && i < findings->lookups.count && findings->lookups.items[i].address - start < size; i++) {
            step = step ? step
                        : td_findings_add_step(findings,
                                               (struct td_step){.function = td_intern_bytes(&findings->strings, line)});
            findings->lookups.items[i].step = step;
        }
    }
}

void td_search_jit(const struct td_search *search)
{
    const struct td_library *library = search->library;
    struct td_wanted wanted = {.check = check_map};
    uint32_t pid = search->module->pid;
    if (library->options.symfs)
        td_search_path(search, &wanted, "%s/tmp/perf-%u.map", library->options.symfs, pid);
    if (strcmp(library->folder, "/tmp") != 0)
        td_search_path(search, &wanted, "%s/perf-%u.map", library->folder, pid);
    wanted.context = &wanted;
    if (td_recorded_here(library->trace) && td_recorded_since_boot(library->trace)) {
        if (!td_search_path(search, &wanted, "/tmp/perf-%u.map", pid))
            td_search_path(search, &wanted, "/proc/%u/root/tmp/perf-%u.map", pid, inner_pid(pid));
    } else if (!wanted.place) {
        td_search_note(search, "/tmp", "the trace is from another machine or boot");
    }
    if (wanted.place) {
        read_map(td_mapping_cursor(&wanted.file), search->findings);
        td_search_add_source(search, wanted.place);
    }
    td_wanted_fini(&wanted);
}
