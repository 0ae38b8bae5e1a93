#include "store/memo.h"

#include "store/cache.h"

#include <unistd.h>
#include <xxhash.h>

static uint64_t checksum(const struct td_cursor *parts, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum = XXH3_64bits_withSeed(parts[i].pos, parts[i].left, sum);
    return sum;
}

void td_memo_write(struct td_memo_name name, const struct td_cursor *parts, size_t count)
{
    struct td_cache_entry entry;
    struct td_index_writer writer;
    struct td_error ignored;
    int fd;
    if (!name.index_path)
        return;

    td_cache_entry_beside(&entry, name.index_path, name.suffix);
    if (td_cache_draft(&entry, &fd, &ignored)) {
        td_index_writer_init(&writer, fd, name.identity);
        for (size_t i = 0; i < count; i++)
            td_index_add_section(&writer, i, parts[i].pos, parts[i].left, 1);
        td_index_add_section(&writer, count, &(uint64_t){checksum(parts, count)}, 1, sizeof(uint64_t));
        if (td_index_commit(&writer, &ignored))
            td_cache_publish(&entry, &ignored);
        close(fd);
    }
    td_cache_entry_fini(&entry);
}

bool td_memo_open(struct td_index *memo, struct td_memo_name name, struct td_cursor *parts, size_t count)
{
    struct td_cache_entry entry;
    struct td_error ignored;
    *memo = (struct td_index){0};
    if (!name.index_path)
        return false;

    td_cache_entry_beside(&entry, name.index_path, name.suffix);
    int fd = td_cache_open(&entry);
    td_cache_entry_fini(&entry);
    if (fd < 0)
        return false;
    bool ok = td_index_open(memo, fd, name.identity, &ignored);
    close(fd);
    if (!ok)
        return false;

    size_t size;
    for (size_t i = 0; i < count; i++) {
        const void *bytes = td_index_section(memo, i, 1, &size);
        parts[i] = td_cursor_over(bytes, size);
    }
    const uint64_t *sum = td_index_section(memo, count, sizeof *sum, &size);
    if (size == 1 && *sum == checksum(parts, count))
        return true;
    td_index_close(memo);
    return false;
}
