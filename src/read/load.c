#include "read/load.h"

#include "read/container.h"
#include "read/format.h"
#include "store/shelf.h"

#include <unistd.h>

/* Replaces `file` with the trace that it holds. */
static bool unpack(struct td_builder *builder, const struct td_cache_entry *cache, struct td_mapping *file,
                   struct td_error *err)
{
    int fd;
    if (!td_cache_scratch(cache, &fd, err))
        return false;
    bool ok = td_container_unpack(builder, td_mapping_cursor(file), fd, err);
    td_mapping_close(file);
    ok = ok && td_mapping_open(file, fd, err);
    close(fd);
    return ok;
}

static bool read_file(struct td_builder *builder, const struct td_cache_entry *cache, int fd, struct td_error *err)
{
    struct td_mapping file;
    int likelihood;
    bool ok = td_mapping_open(&file, fd, err);

    if (ok && !td_format_of(td_mapping_cursor(&file), &likelihood))
        ok = unpack(builder, cache, &file, err);
    if (ok) {
        const struct td_format *format = td_format_of(td_mapping_cursor(&file), &likelihood);
        builder->facts.format = td_builder_text(builder, format->name);
        ok = format->read(builder, td_mapping_cursor(&file), err);
    }
    td_mapping_close(&file);
    return ok;
}

static bool build(struct td_trace *trace, struct td_cache_entry *cache, const char *path, int trace_fd,
                  const struct stat *status, const struct td_progress *progress, struct td_error *err)
{
    int fd;
    if (!td_cache_draft(cache, &fd, err))
        return false;
    struct td_builder *builder = td_builder_new(fd, cache->identity, progress);
    builder->facts.saved_ns = td_timespec_ns(status->st_mtim);
    char *origin = td_file_absolute(path);
    td_index_add_section(&builder->index, TD_SECTION_ORIGIN, origin, strlen(origin), 1);
    free(origin);
    if (!cache->path)
        td_builder_notice(builder,
                          "The cache folder cannot be written, so the index is not kept. --cache-dir names another.");

    bool ok = read_file(builder, cache, trace_fd, err) && td_builder_finish(builder, err);
    td_builder_free(builder);
    ok = ok && td_cache_publish(cache, err) && td_trace_open(trace, fd, cache->identity, err);
    close(fd);
    return ok;
}

static bool open_cached(struct td_trace *trace, const struct td_cache_entry *cache)
{
    struct td_error reason_to_rebuild;
    int fd = td_cache_open(cache);
    if (fd < 0)
        return false;
    bool ok = td_trace_open(trace, fd, cache->identity, &reason_to_rebuild);
    close(fd);
    return ok;
}

bool td_load(struct td_trace *trace, const char *path, const struct td_cache_options *options,
             const struct td_progress *progress, struct td_error *err)
{
    struct td_cache_entry cache;
    struct stat status;
    int fd;
    if (!td_file_open(path, &fd, &status, err))
        return td_context(err, "%s", path);

    td_cache_entry_init(&cache, options, path, &status);
    bool ok = status.st_size || td_fail(err, TD_ERR_FORMAT, "the file is empty");
    if (ok && !open_cached(trace, &cache)) {
        ok = build(trace, &cache, path, fd, &status, progress, err);
        if (ok && cache.path)
            td_shelf_trim(cache.folder, options->limit_bytes, td_cache_id_of_trace(path));
    }
    if (ok && cache.path)
        trace->index_path = td_format("%s", cache.path);
    td_cache_entry_fini(&cache);
    close(fd);
    return ok || td_context(err, "%s", path);
}
