#include "read/container.h"

#include "read/format.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { CHUNK_SIZE = 1 << 20, MAX_MEMBERS = 100000, SPARE_DISK_BYTES = 64 << 20 };

struct unpacker {
    struct td_builder *builder;
    struct archive *archive;
    uint8_t *chunk;
    size_t input_size;
    int out_fd, best; /* `best` is the likelihood of what was written */
    size_t trace_count;
    struct td_text name; /* of what was written */
    char *damage;        /* why the input ended early */
};

static void note_damage(struct unpacker *unpacker)
{
    const char *why = archive_error_string(unpacker->archive);
    unpacker->damage = td_format("%s", why ? why : "it ends early");
}

/* Returns fewer than `size` bytes only at the end of the member, or of what can be read of it. */
static size_t read_chunk(struct unpacker *unpacker, size_t size)
{
    size_t filled = 0;
    while (filled < size && !unpacker->damage) {
        la_ssize_t count = archive_read_data(unpacker->archive, unpacker->chunk + filled, size - filled);
        if (count < 0)
            note_damage(unpacker);
        if (count <= 0)
            break;
        filled += (size_t)count;
    }
    return filled;
}

static bool check_room(int fd, struct td_error *err)
{
    struct statvfs disk;
    if (fstatvfs(fd, &disk) == 0 && disk.f_blocks && (uint64_t)disk.f_bavail * disk.f_frsize < SPARE_DISK_BYTES)
        return td_fail(err, TD_ERR_SYSTEM, "no room to unpack it in the cache (--cache-dir names another folder)");
    return true;
}

/* The first `size` bytes are in the chunk. */
static bool write_member(struct unpacker *unpacker, size_t size, struct td_error *err)
{
    if (ftruncate(unpacker->out_fd, 0) != 0)
        return td_fail_errno(err, "cannot unpack it");
    for (uint64_t offset = 0; size; offset += size, size = read_chunk(unpacker, CHUNK_SIZE)) {
        uint64_t consumed = (uint64_t)archive_filter_bytes(unpacker->archive, -1);
        if (!check_room(unpacker->out_fd, err) ||
            !td_file_write_at(unpacker->out_fd, unpacker->chunk, size, offset, err) ||
            !td_progress_report(unpacker->builder->progress, "Unpacking", consumed, unpacker->input_size, err))
            return false;
    }
    return true;
}

static bool consider_member(struct unpacker *unpacker, struct archive_entry *entry, struct td_error *err)
{
    int likelihood;
    size_t size = read_chunk(unpacker, TD_FORMAT_HEAD_SIZE);
    if (!td_format_of(td_cursor_over(unpacker->chunk, size), &likelihood))
        return true;
    unpacker->trace_count++;
    if (likelihood <= unpacker->best)
        return true;

    const char *name = archive_entry_pathname(entry);
    unpacker->best = likelihood;
    td_text_truncate(&unpacker->name, 0);
    td_text_add(&unpacker->name, name ? td_file_name(name) : "one");
    return write_member(unpacker, size, err);
}

static bool walk_members(struct unpacker *unpacker, struct td_error *err)
{
    struct archive_entry *entry;
    for (size_t count = 0; !unpacker->damage; count++) {
        int status = archive_read_next_header(unpacker->archive, &entry);
        if (status == ARCHIVE_EOF)
            break;
        if (count == MAX_MEMBERS)
            return td_fail(err, TD_ERR_FORMAT, "the archive has more than %d members", MAX_MEMBERS);
        if (status < ARCHIVE_WARN)
            note_damage(unpacker);
        else if (!consider_member(unpacker, entry, err))
            return false;
    }
    return true;
}

static bool report(const struct unpacker *unpacker, struct td_error *err)
{
    bool is_plain = archive_format(unpacker->archive) == ARCHIVE_FORMAT_RAW &&
                    archive_filter_code(unpacker->archive, 0) == ARCHIVE_FILTER_NONE;
    if (!unpacker->best && unpacker->damage && !is_plain)
        return td_fail(err, TD_ERR_FORMAT, "cannot be unpacked; it is cut off or damaged (%s)", unpacker->damage);
    if (!unpacker->best)
        return td_fail(err, TD_ERR_FORMAT,
                       "%s: tracedig reads ETL and perf.data files, bare, compressed or in an archive",
                       is_plain ? "not a trace" : "holds no trace");
    if (unpacker->damage)
        td_builder_notice(unpacker->builder, "The packed file is cut off or damaged (%s). What came before is shown.",
                          unpacker->damage);
    if (unpacker->trace_count > 1)
        td_builder_notice(unpacker->builder,
                          "The archive holds %zu traces. Only %s is shown; unpack it to open another.",
                          unpacker->trace_count, td_text_get(&unpacker->name));
    return true;
}

bool td_container_unpack(struct td_builder *builder, struct td_cursor file, int out_fd, struct td_error *err)
{
    struct unpacker unpacker = {builder, archive_read_new(), td_alloc(CHUNK_SIZE, 1), file.left, .out_fd = out_fd};

    /* Named one by one, because some of the other filters run programs. */
    archive_read_support_filter_gzip(unpacker.archive);
    archive_read_support_filter_bzip2(unpacker.archive);
    archive_read_support_filter_xz(unpacker.archive);
    archive_read_support_filter_zstd(unpacker.archive);
    archive_read_support_format_zip(unpacker.archive);
    archive_read_support_format_7zip(unpacker.archive);
    archive_read_support_format_tar(unpacker.archive);
    archive_read_support_format_raw(unpacker.archive);
    if (archive_read_open_memory2(unpacker.archive, file.pos, file.left, CHUNK_SIZE) != ARCHIVE_OK)
        note_damage(&unpacker);
    bool ok = walk_members(&unpacker, err) && report(&unpacker, err);

    archive_read_free(unpacker.archive);
    td_text_fini(&unpacker.name);
    free(unpacker.damage);
    free(unpacker.chunk);
    return ok;
}
