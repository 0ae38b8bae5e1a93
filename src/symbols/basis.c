#include "symbols/basis.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

enum part { PATHS, STAMP, NOTICES };

enum { IS_FILE = 'f', IS_SETTING = 's' }; /* the letter before each path */

void td_basis_fini(struct td_basis *basis)
{
    td_text_fini(&basis->paths);
    td_text_fini(&basis->notices);
    *basis = (struct td_basis){0};
}

void td_basis_consult(struct td_basis *basis, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    td_text_append(&basis->paths, &(char){IS_FILE}, 1);
    td_text_append(&basis->paths, path, strlen(path) + 1);
    uint64_t name = XXH3_64bits(path, strlen(path));
    basis->stamp += !exists ? name : S_ISDIR(status.st_mode) ? ~name : td_file_stamp(name, &status);
    basis->is_fleeting |= exists && S_ISFIFO(status.st_mode);
}

void td_basis_consult_setting(struct td_basis *basis, const char *name)
{
    char *path = td_format("/proc/sys/kernel/%s", name);
    uint64_t value = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        basis->is_fleeting |= read(fd, &value, sizeof value) < 0;
        close(fd);
    }
    td_text_printf(&basis->paths, "%c%s", IS_SETTING, name);
    td_text_append(&basis->paths, "", 1);
    basis->stamp += td_hash_add(strlen(name), value);
    free(path);
}

const char *td_basis_notice(const struct td_basis *basis, size_t index)
{
    size_t offset = 0;
    for (; index && offset < basis->notices.length; index--)
        offset += strlen(basis->notices.bytes + offset) + 1;
    return offset < basis->notices.length ? basis->notices.bytes + offset : NULL;
}

void td_basis_add_notice(struct td_basis *basis, const char *sentence)
{
    size_t size = strlen(sentence) + 1;
    if (!memmem(td_text_get(&basis->notices), basis->notices.length, sentence, size))
        td_text_append(&basis->notices, sentence, size);
}

void td_basis_merge(struct td_basis *basis, const struct td_basis *more)
{
    td_text_append(&basis->paths, more->paths.bytes, more->paths.length);
    basis->stamp += more->stamp;
    basis->is_fleeting |= more->is_fleeting;
    for (size_t i = 0; td_basis_notice(more, i); i++)
        td_basis_add_notice(basis, td_basis_notice(more, i));
}

static uint64_t add_option(uint64_t hash, const char *value)
{
    return value ? XXH3_64bits_withSeed(value, strlen(value), hash) : td_hash_add(hash, 0);
}

struct td_memo_name td_basis_memo(const struct td_trace *trace, const struct td_symbol_options *options,
                                  const char *suffix)
{
    static const char *const variables[] = {"_NT_SYMBOL_PATH", "_NT_ALT_SYMBOL_PATH", "PERF_BUILDID_DIR",
                                            "DEBUGINFOD_CACHE_PATH", "HOME"};
    char *folder = getcwd(NULL, 0);
    const char *const words[] = {options->symfs, options->kallsyms, options->symbol_path,
                                 options->symbol_path || options->symfs ? folder : NULL};
    uint64_t identity =
        td_hash_add(td_index_identity(&trace->index),
                    td_pair(trace->facts.features, (uint32_t)options->hides_inlined << 1 | options->shows_lines));
    for (size_t i = 0; i < TD_COUNT(words); i++)
        identity = add_option(identity, words[i]);
    for (size_t i = 0; i < TD_COUNT(variables); i++)
        identity = add_option(identity, getenv(variables[i]));
    free(folder);
    return (struct td_memo_name){options->downloads ? NULL : trace->index_path, suffix, identity};
}

void td_basis_write_memo(const struct td_basis *basis, struct td_memo_name name, struct td_cursor *parts, size_t count)
{
    parts[PATHS] = TD_MEMO_PART(basis->paths.bytes, basis->paths.length);
    parts[STAMP] = TD_MEMO_PART(&basis->stamp, 1);
    parts[NOTICES] = TD_MEMO_PART(basis->notices.bytes, basis->notices.length);
    if (!basis->is_fleeting)
        td_memo_write(name, parts, count);
}

bool td_basis_open_memo(struct td_basis *basis, struct td_index *memo, struct td_memo_name name,
                        struct td_cursor *parts, size_t count)
{
    struct td_basis now = {0};
    if (!td_memo_open(memo, name, parts, count))
        return false;
    for (struct td_cursor paths = parts[PATHS]; paths.left;) {
        const char *path = (const char *)td_cursor_text(&paths).pos;
        (*path == IS_FILE ? td_basis_consult : td_basis_consult_setting)(&now, path + 1);
    }
    if (memcmp(&now.stamp, parts[STAMP].pos, sizeof now.stamp) != 0) {
        td_basis_fini(&now);
        td_index_close(memo);
        return false;
    }
    td_text_append(&now.notices, parts[NOTICES].pos, parts[NOTICES].left);
    td_basis_fini(basis);
    *basis = now;
    return true;
}
