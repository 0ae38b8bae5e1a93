#include "store/shelf.h"

#include "base/map.h"
#include "base/units.h"
#include "store/cache.h"
#include "store/index.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { STAT_BLOCK_SIZE = 512 };

static int compare_use(const void *left, const void *right)
{
    const struct td_shelved *a = left, *b = right;
    return a->used_ns != b->used_ns ? TD_COMPARE(b->used_ns, a->used_ns) : TD_COMPARE(a->id, b->id);
}

static void add_file(td_shelf *shelf, struct td_map *places, uint64_t id, char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid()) {
        free(path);
        return;
    }
    uint32_t *place = td_map_at(places, id);
    td_vec_reserve(shelf, shelf->count + 1);
    if (*place == TD_NONE) {
        *place = (uint32_t)shelf->count;
        td_vec_push(shelf, (struct td_shelved){.id = id});
    }
    struct td_shelved *item = &shelf->items[*place];
    item->size_bytes += (int64_t)status.st_blocks * STAT_BLOCK_SIZE;
    item->used_ns = TD_MAX(item->used_ns, td_timespec_ns(status.st_mtim));
    td_vec_push(&item->paths, path);
}

bool td_shelf_list(td_shelf *shelf, const char *folder, struct td_error *err)
{
    struct td_map places = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT || td_fail_errno(err, "cannot list %s", folder);
    uint64_t id;
    for (const struct dirent *file; (file = readdir(listing)) != NULL;)
        if (td_cache_id_of_file(file->d_name, &id))
            add_file(shelf, &places, id, td_format("%s/%s", folder, file->d_name));
    closedir(listing);
    td_map_fini(&places);
    if (shelf->count)
        qsort(shelf->items, shelf->count, sizeof *shelf->items, compare_use);
    return true;
}

void td_shelf_fini(td_shelf *shelf)
{
    for (size_t i = 0; i < shelf->count; i++) {
        for (size_t p = 0; p < shelf->items[i].paths.count; p++)
            free(shelf->items[i].paths.items[p]);
        td_vec_free(&shelf->items[i].paths);
    }
    td_vec_free(shelf);
}

void td_shelved_add_trace(const struct td_shelved *item, struct td_text *path)
{
    for (size_t i = 0; i < item->paths.count; i++) {
        struct td_error ignored;
        struct td_index index;
        struct stat status;
        int fd;
        if (!td_file_open(item->paths.items[i], &fd, &status, &ignored))
            continue;
        if (td_index_open(&index, fd, TD_ANY_IDENTITY, &ignored)) {
            size_t length;
            const char *origin = td_index_section(&index, TD_SECTION_ORIGIN, 1, &length);
            td_text_append(path, origin, path->length ? 0 : length);
            td_index_close(&index);
        }
        close(fd);
    }
}

bool td_shelved_remove(const struct td_shelved *item, struct td_error *err)
{
    for (size_t i = 0; i < item->paths.count; i++)
        if (unlink(item->paths.items[i]) != 0 && errno != ENOENT)
            return td_fail_errno(err, "cannot remove %s", item->paths.items[i]);
    return true;
}

void td_shelf_trim(const char *folder, int64_t limit_bytes, uint64_t kept_id)
{
    struct td_error ignored;
    td_shelf shelf = {0};
    int64_t total_bytes = 0;

    td_shelf_list(&shelf, folder, &ignored);
    for (size_t i = 0; i < shelf.count; i++)
        total_bytes += shelf.items[i].size_bytes;
    for (size_t i = shelf.count; total_bytes > limit_bytes && i--;)
        if (shelf.items[i].id != kept_id && td_shelved_remove(&shelf.items[i], &ignored))
            total_bytes -= shelf.items[i].size_bytes;
    td_shelf_fini(&shelf);
}
