#include "symbols/msf.h"

#include "base/memory.h"

enum { BLOCK_SIZE_AT = 32, SMALLEST_BLOCK = 512 };

static uint64_t blocks_for(const struct td_msf *msf, uint64_t size)
{
    return (size + msf->block_size - 1) / msf->block_size;
}

static struct td_cursor gather(struct td_msf *msf, struct td_cursor list, uint64_t size, struct td_text *into)
{
    bool is_whole = size <= msf->budget;
    td_text_truncate(into, 0);
    msf->budget -= is_whole ? size : 0;
    while (is_whole && into->length < size) {
        struct td_cursor rest = td_cursor_at(msf->file, (uint64_t)td_cursor_u32(&list) * msf->block_size);
        const struct td_cursor block = td_cursor_split(&rest, TD_MIN(msf->block_size, size - into->length));
        is_whole = !list.overrun && !block.overrun;
        td_text_append(into, block.pos, is_whole ? block.left : 0);
    }
    return (struct td_cursor){(const uint8_t *)td_text_get(into), into->length, !is_whole};
}

/* A stream that was deleted has the largest size. */
static uint32_t size_of(const struct td_msf *msf, uint32_t stream)
{
    struct td_cursor at = td_cursor_at(td_cursor_over(msf->directory.bytes, msf->directory.length),
                                       (stream + UINT64_C(1)) * sizeof stream);
    uint32_t size = td_cursor_u32(&at);
    return size == UINT32_MAX ? 0 : size;
}

bool td_msf_open(struct td_msf *msf, struct td_cursor file, struct td_error *err)
{
    struct td_cursor header = td_cursor_at(file, BLOCK_SIZE_AT);
    *msf = (struct td_msf){file, td_cursor_u32(&header), .budget = 2 * (uint64_t)file.left};
    if (!td_cursor_starts_with(file, "Microsoft C/C++ MSF 7.00\r\n"))
        return td_fail(err, TD_ERR_FORMAT,
                       td_cursor_starts_with(file, "BSJB") ? "a portable PDB, which has no addresses"
                                                           : "not a PDB file");
    if (msf->block_size < SMALLEST_BLOCK)
        return td_fail(err, TD_ERR_FORMAT, "a damaged PDB file");
    td_cursor_skip(&header, 2 * sizeof(uint32_t));
    uint32_t size = td_cursor_u32(&header);
    td_cursor_skip(&header, sizeof(uint32_t));

    struct td_text list = {0};
    struct td_cursor directory =
        gather(msf, gather(msf, header, blocks_for(msf, size) * sizeof size, &list), size, &msf->directory);
    uint32_t count = td_cursor_u32(&directory);
    td_text_fini(&list);
    if (!td_cursor_take(&directory, count, sizeof count) || directory.overrun)
        return td_fail(err, TD_ERR_FORMAT, "a PDB file that is cut off or damaged");
    msf->lists = td_alloc(msf->stream_count = count, sizeof *msf->lists);
    for (uint32_t i = 0; i < count; i++) {
        msf->lists[i] = msf->directory.length - directory.left;
        td_cursor_take(&directory, blocks_for(msf, size_of(msf, i)), sizeof count);
    }
    return true;
}

void td_msf_close(struct td_msf *msf)
{
    td_text_fini(&msf->directory);
    free(msf->lists);
}

struct td_cursor td_msf_read(struct td_msf *msf, uint32_t stream, uint64_t most, struct td_text *into)
{
    if (stream >= msf->stream_count)
        return td_cursor_over("", 0);
    return gather(msf, td_cursor_at(td_cursor_over(msf->directory.bytes, msf->directory.length), msf->lists[stream]),
                  TD_MIN(size_of(msf, stream), most), into);
}
