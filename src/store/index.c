#include "store/index.h"

#include <unistd.h>

enum { ALIGNMENT = 64 };

static const char magic[8] = "tracedig";

void td_index_writer_init(struct td_index_writer *writer, int fd, uint64_t identity)
{
    *writer = (struct td_index_writer){.fd = fd, .header.identity = identity};
    memcpy(writer->header.magic, magic, sizeof magic);
    td_index_reserve(writer, sizeof writer->header);
}

uint64_t td_index_reserve(struct td_index_writer *writer, uint64_t size)
{
    uint64_t offset = writer->header.file_size;
    writer->header.file_size += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return offset;
}

void td_index_write(struct td_index_writer *writer, uint64_t offset, const void *bytes, size_t size)
{
    if (writer->error.code == TD_OK)
        td_file_write_at(writer->fd, bytes, size, offset, &writer->error);
}

void td_index_read(struct td_index_writer *writer, uint64_t offset, void *bytes, size_t size)
{
    if (writer->error.code == TD_OK && pread(writer->fd, bytes, size, (off_t)offset) != (ssize_t)size)
        td_error_set_errno(&writer->error, "cannot read back the index");
}

uint64_t td_index_reserve_section(struct td_index_writer *writer, size_t section, uint64_t size)
{
    writer->header.sections[section].size = size;
    return writer->header.sections[section].offset = td_index_reserve(writer, size);
}

void td_index_add_section(struct td_index_writer *writer, size_t section, const void *items, size_t count, size_t size)
{
    td_index_write(writer, td_index_reserve_section(writer, section, count * size), items, count * size);
}

bool td_index_check(const struct td_index_writer *writer, struct td_error *err)
{
    if (writer->error.code == TD_OK)
        return true;
    *err = writer->error;
    return false;
}

bool td_index_commit(struct td_index_writer *writer, struct td_error *err)
{
    td_index_write(writer, 0, &writer->header, sizeof writer->header);
    if (!td_index_check(writer, err))
        return false;
    return ftruncate(writer->fd, (off_t)writer->header.file_size) == 0 || td_fail_errno(err, "cannot size the index");
}

static bool header_fits(const struct td_mapping *file, uint64_t identity)
{
    const struct td_index_header *header = file->bytes;
    if (file->size < sizeof *header || memcmp(header->magic, magic, sizeof magic) != 0 ||
        (header->identity != identity && identity != TD_ANY_IDENTITY) || header->file_size != file->size)
        return false;
    for (size_t i = 0; i < TD_MAX_SECTIONS; i++) {
        uint64_t offset = header->sections[i].offset;
        if (offset % ALIGNMENT || offset > file->size || header->sections[i].size > file->size - offset)
            return false;
    }
    return true;
}

bool td_index_open(struct td_index *index, int fd, uint64_t identity, struct td_error *err)
{
    if (!td_mapping_open(&index->file, fd, err))
        return false;
    if (header_fits(&index->file, identity))
        return true;
    td_index_close(index);
    return td_fail(err, TD_ERR_FORMAT, "the index is stale or damaged");
}

void td_index_close(struct td_index *index)
{
    td_mapping_close(&index->file);
}

const void *td_index_section(const struct td_index *index, size_t section, size_t item_size, size_t *count)
{
    const struct td_index_header *header = index->file.bytes;
    *count = (size_t)header->sections[section].size / item_size;
    return (const uint8_t *)index->file.bytes + header->sections[section].offset;
}
