#include "base/file.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>

bool td_file_open(const char *path, int *fd, struct stat *status, struct td_error *err)
{
    *fd = -1;
    if (stat(path, status) != 0)
        return td_fail(err, TD_ERR_SYSTEM, "%s", strerror(errno));
    if (!S_ISREG(status->st_mode))
        return td_fail(err, TD_ERR_SYSTEM, "is %s, not a file",
                       S_ISDIR(status->st_mode) ? "a folder" : "a pipe or device");
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (*fd < 0)
        return td_fail(err, TD_ERR_SYSTEM, "%s", strerror(errno));
    fstat(*fd, status);
    return true;
}

bool td_file_write_at(int fd, const void *bytes, size_t size, uint64_t offset, struct td_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return td_fail_errno(err, "cannot write to the cache (--cache-dir moves it)");
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

char *td_file_absolute(const char *path)
{
    char *whole = realpath(path, NULL);
    if (whole)
        return whole;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char *folder = td_format("%.*s.", (int)(name - path), path), *real_folder = realpath(folder, NULL);
    whole = real_folder ? td_format("%s/%s", real_folder[1] ? real_folder : "", name) : td_format("%s", path);
    free(folder);
    free(real_folder);
    return whole;
}

uint64_t td_file_stamp(uint64_t hash, const struct stat *status)
{
    const int64_t facts[] = {(int64_t)status->st_ino, status->st_size,        status->st_mtim.tv_sec,
                             status->st_mtim.tv_nsec, status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    return XXH3_64bits_withSeed(facts, sizeof facts, hash);
}

static bool map(struct td_mapping *mapping, int fd, int protection, int flags, struct td_error *err)
{
    struct stat status;
    *mapping = (struct td_mapping){0};
    if (fstat(fd, &status) != 0)
        return td_fail_errno(err, "cannot map the file");
    if (status.st_size == 0)
        return true;
    void *bytes = mmap(NULL, (size_t)status.st_size, protection, flags, fd, 0);
    if (bytes == MAP_FAILED)
        return td_fail_errno(err, "cannot map the file");
    *mapping = (struct td_mapping){bytes, (size_t)status.st_size};
    return true;
}

bool td_mapping_open(struct td_mapping *mapping, int fd, struct td_error *err)
{
    return map(mapping, fd, PROT_READ, MAP_SHARED, err);
}

bool td_mapping_open_copy(struct td_mapping *mapping, int fd, struct td_error *err)
{
    return map(mapping, fd, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, err);
}

void td_mapping_close(struct td_mapping *mapping)
{
    if (mapping->bytes)
        munmap(mapping->bytes, mapping->size);
    *mapping = (struct td_mapping){0};
}

bool td_file_check_room(int fd, struct td_error *err)
{
    enum { SPARE_DISK_BYTES = 64 << 20 };
    struct statvfs disk;
    if (fstatvfs(fd, &disk) == 0 && disk.f_blocks && (uint64_t)disk.f_bavail * disk.f_frsize < SPARE_DISK_BYTES)
        return td_fail(err, TD_ERR_SYSTEM, "no room to unpack it in the cache (--cache-dir names another folder)");
    return true;
}
