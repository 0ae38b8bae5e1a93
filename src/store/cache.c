#include "store/cache.h"

#include "base/map.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#define DRAFT_PREFIX "tracedig-draft-"

static char *default_folder(void)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return td_format("%s/tracedig", cache);
    return home && *home == '/' ? td_format("%s/.cache/tracedig", home) : NULL;
}

/* The change time catches a file that was replaced by one of the same size and date. */
static uint64_t hash_status(uint64_t hash, const struct stat *status)
{
    const int64_t facts[] = {(int64_t)status->st_ino, status->st_size,        status->st_mtim.tv_sec,
                             status->st_mtim.tv_nsec, status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    return XXH3_64bits_withSeed(facts, sizeof facts, hash);
}

void td_cache_entry_init(struct td_cache_entry *entry, const char *folder, const char *trace_path,
                         const struct stat *trace)
{
    struct stat program;
    *entry = (struct td_cache_entry){
        .folder = folder ? td_format("%s", folder) : default_folder(),
        .identity = hash_status(XXH3_64bits(PACKAGE_VERSION, sizeof PACKAGE_VERSION), trace),
        .chosen = folder != NULL,
    };
    if (stat("/proc/self/exe", &program) == 0)
        entry->identity = hash_status(entry->identity, &program);

    char *real_path = realpath(trace_path, NULL);
    if (real_path && entry->folder)
        entry->path = td_format("%s/%016" PRIx64 ".index", entry->folder, XXH3_64bits(real_path, strlen(real_path)));
    free(real_path);
}

void td_cache_entry_fini(struct td_cache_entry *entry)
{
    if (entry->draft_path)
        unlink(entry->draft_path);
    free(entry->draft_path);
    free(entry->path);
    free(entry->folder);
}

int td_cache_open(const struct td_cache_entry *entry)
{
    struct td_error ignored;
    struct stat status;
    int fd;
    if (!entry->path || !td_file_open(entry->path, &fd, &status, &ignored))
        return -1;
    if (status.st_uid == geteuid())
        return fd;
    close(fd);
    return -1;
}

static void make_folders(char *path)
{
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
}

/* A draft is locked while it is written, so an unlocked one was left by a process that was killed. */
static void remove_abandoned_drafts(const char *folder)
{
    enum { TIME_TO_LOCK_S = 2 };
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *item; (item = readdir(listing)) != NULL;) {
        if (strncmp(item->d_name, DRAFT_PREFIX, strlen(DRAFT_PREFIX)) != 0)
            continue;
        struct stat status;
        int fd = openat(dirfd(listing), item->d_name, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (fd < 0)
            continue;
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0 &&
            status.st_mtime + TIME_TO_LOCK_S < time(NULL))
            unlinkat(dirfd(listing), item->d_name, 0);
        close(fd);
    }
    closedir(listing);
}

/* Returns the new file's path, or NULL. */
static char *create_in(const char *folder, int *fd, struct td_error *err)
{
    char *path = td_format("%s/" DRAFT_PREFIX "XXXXXX", folder);
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd >= 0)
        return path;
    td_error_set_errno(err, "cannot write in %s (--cache-dir names another folder)", folder);
    free(path);
    return NULL;
}

bool td_cache_scratch(const struct td_cache_entry *entry, int *fd, struct td_error *err)
{
    char *path = create_in(entry->folder, fd, err);
    if (!path)
        return false;
    unlink(path);
    free(path);
    return true;
}

bool td_cache_draft(struct td_cache_entry *entry, int *fd, struct td_error *err)
{
    if (entry->path) {
        make_folders(entry->folder);
        remove_abandoned_drafts(entry->folder);
        entry->draft_path = create_in(entry->folder, fd, err);
        if (entry->draft_path) {
            flock(*fd, LOCK_EX);
            return true;
        }
        if (entry->chosen)
            return false;
    }
    const char *temporary = getenv("TMPDIR");
    free(entry->path);
    free(entry->folder);
    entry->path = NULL;
    entry->folder = td_format("%s", temporary && *temporary ? temporary : "/tmp");
    return td_cache_scratch(entry, fd, err);
}

bool td_cache_publish(struct td_cache_entry *entry, struct td_error *err)
{
    if (!entry->draft_path)
        return true;
    /* Renaming over a file makes ext4 write the new one out first, which a cache can do without. */
    unlink(entry->path);
    if (rename(entry->draft_path, entry->path) != 0)
        return td_fail_errno(err, "cannot create %s", entry->path);
    free(entry->draft_path);
    entry->draft_path = NULL;
    return true;
}

void td_cache_write_beside(const char *index_path, const char *suffix, const struct td_text *text)
{
    struct td_error ignored;
    int fd;
    char *folder = td_format("%.*s", (int)(strrchr(index_path, '/') - index_path), index_path);
    char *path = td_format("%s%s", index_path, suffix), *draft = create_in(folder, &fd, &ignored);
    if (draft) {
        if (!td_file_write_at(fd, text->bytes, text->length, 0, &ignored) || rename(draft, path) != 0)
            unlink(draft);
        close(fd);
    }
    free(draft);
    free(path);
    free(folder);
}
