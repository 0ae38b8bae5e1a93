/* read/etl/streams.c: sorts an ETL file's buffers into one stream for each CPU, and merges those by time. */
#include "read/etl/reader.h"
#include "read/etl/xpress.h"
#include "read/merge.h"

enum {
    FLAG_EVENTS_LOST = 0x02,
    FLAG_BUFFER_LOST = 0x04,
    FLAG_WIDE_CPU = 0x20,
    FLAG_COMPRESSED = 0x40,
    MAX_BUFFER_SIZE = 64 << 20,
    RECORDS_PER_REPORT = 1 << 16,
};

/* What all CPUs' expanded buffers may take at once. */
#define MAX_EXPANDED_BYTES (UINT64_C(4) << 30)

struct buffer {
    struct td_cursor body;
    uint64_t offset, order;
    uint32_t used; /* bytes of records, once expanded */
    uint16_t flags, cpu;
};

struct stream {
    const struct buffer *next, *end;
    struct td_cursor records; /* what is left of the current buffer */
    struct td_etl_record record;
    TD_VEC(uint8_t) expanded;
    bool started;
};

struct streams {
    struct td_etl *etl;
    TD_VEC(struct buffer) buffers;
    TD_VEC(struct stream) cpus;
    uint64_t bytes_read, bytes_expanded;
    size_t buffer_count;
};

/* Returns false at the end of the file, or of what can be followed. */
static bool list_next_buffer(struct streams *streams, struct td_cursor *rest, uint64_t offset, bool *cut_off)
{
    struct td_cursor header = *rest;
    uint32_t size = td_cursor_u32(&header);
    td_cursor_skip(&header, 20);
    uint64_t sequence = td_cursor_u64(&header);
    td_cursor_skip(&header, 8);
    uint16_t cpu = td_cursor_u16(&header);
    td_cursor_skip(&header, 6);
    uint32_t used = td_cursor_u32(&header);
    uint16_t flags = td_cursor_u16(&header);

    *cut_off = size > rest->left || (rest->left && header.overrun);
    if (size < TD_ETL_BUFFER_HEADER_SIZE || rest->left < TD_ETL_BUFFER_HEADER_SIZE)
        return false;
    struct buffer buffer = {
        .body = td_cursor_at(td_cursor_split(rest, TD_MIN(size, rest->left)), TD_ETL_BUFFER_HEADER_SIZE),
        .offset = offset,
        .order = streams->etl->circular && offset ? sequence : offset,
        .used = used - TD_ETL_BUFFER_HEADER_SIZE,
        .flags = flags,
        .cpu = flags & FLAG_WIDE_CPU ? cpu : (uint8_t)cpu,
    };
    streams->buffer_count++;
    if (buffer.used > MAX_BUFFER_SIZE || buffer.cpu >= TD_MAX_CPUS)
        td_builder_skip(streams->etl->builder, "buffers with impossible headers");
    else
        td_vec_push(&streams->buffers, buffer);
    return !*cut_off;
}

static int compare_buffers(const void *left, const void *right)
{
    const struct buffer *a = left, *b = right;
    if (a->cpu != b->cpu)
        return TD_COMPARE(a->cpu, b->cpu);
    return a->order != b->order ? TD_COMPARE(a->order, b->order) : TD_COMPARE(a->offset, b->offset);
}

static void list_buffers(struct streams *streams, struct td_cursor file)
{
    struct td_etl *etl = streams->etl;
    bool cut_off = false;
    for (struct td_cursor rest = file; list_next_buffer(streams, &rest, file.left - rest.left, &cut_off);) {
    }
    if (cut_off || (!etl->circular && streams->buffer_count < etl->expected_buffers)) {
        etl->cut_off = true;
        etl->builder->facts.duration_ns = 0;
        td_builder_notice(etl->builder, "The file is cut off: it has %zu of %u buffers. What is there is shown.",
                          streams->buffer_count - cut_off, etl->expected_buffers);
    }
    if (streams->buffers.count)
        qsort(streams->buffers.items, streams->buffers.count, sizeof(struct buffer), compare_buffers);
    for (size_t i = 0; i < streams->buffers.count; i++) {
        const struct buffer *buffer = &streams->buffers.items[i];
        if (i == 0 || buffer->cpu != buffer[-1].cpu)
            td_vec_push(&streams->cpus, (struct stream){.next = buffer, .record.cpu = (int16_t)buffer->cpu});
        td_vec_last(&streams->cpus).end = buffer + 1;
    }
}

/* Returns false if the buffer cannot be read. */
static bool enter_buffer(struct streams *streams, struct stream *stream, const struct buffer *buffer)
{
    streams->bytes_read += buffer->body.left;
    if (!(buffer->flags & FLAG_COMPRESSED)) {
        stream->records = td_cursor_over(buffer->body.pos, TD_MIN(buffer->used, buffer->body.left));
        return true;
    }
    if (buffer->used > stream->expanded.count) {
        if (streams->bytes_expanded + buffer->used > MAX_EXPANDED_BYTES)
            return false;
        streams->bytes_expanded += buffer->used - stream->expanded.count;
        stream->expanded.count = buffer->used;
    }
    td_vec_reserve(&stream->expanded, buffer->used);
    if (!td_xpress_expand(buffer->body, stream->expanded.items, buffer->used))
        return false;
    stream->records = td_cursor_over(stream->expanded.items, buffer->used);
    return true;
}

static void report_gap(struct td_etl *etl, int16_t cpu, int64_t start_ns, int64_t end_ns)
{
    td_etl_walks_forget(etl, td_sched_running(etl->builder, cpu));
    td_sched_gap(etl->builder, cpu, (struct td_span){start_ns, end_ns});
}

/* Moves to the stream's next record. A gap is reported as soon as it begins, before other CPUs' events within it. */
static bool advance(struct streams *streams, struct stream *stream)
{
    struct td_etl *etl = streams->etl;
    uint64_t last_ticks = stream->record.ticks;
    bool lost = false;

    for (enum td_etl_step step; (step = td_etl_record_next(&stream->records, &stream->record)) != TD_ETL_RECORD;) {
        if (step == TD_ETL_DAMAGE && !(etl->cut_off && stream->next == stream->end))
            td_builder_skip(etl->builder, "buffers with an unreadable record");
        lost |= step == TD_ETL_DAMAGE;
        stream->records.left = 0;
        if (stream->next == stream->end) {
            if (lost || etl->cut_off)
                report_gap(etl, stream->record.cpu, td_etl_time(etl, last_ticks), TD_TIME_MAX);
            return false;
        }
        const struct buffer *buffer = stream->next++;
        lost |= (buffer->flags & (FLAG_EVENTS_LOST | FLAG_BUFFER_LOST)) != 0;
        if (etl->circular && buffer->offset && !stream->started) /* older buffers may have been overwritten */
            lost = stream->started = true;
        if (!enter_buffer(streams, stream, buffer)) {
            td_builder_skip(etl->builder, "compressed buffers");
            lost = true;
        }
    }
    if (lost)
        report_gap(etl, stream->record.cpu, td_etl_time(etl, last_ticks), td_etl_time(etl, stream->record.ticks));
    return true;
}

static struct td_merge_item item_of(const struct streams *streams, size_t cpu)
{
    const struct stream *stream = &streams->cpus.items[cpu];
    return (struct td_merge_item){stream->record.ticks, stream->next[-1].offset, cpu};
}

static bool merge_streams(struct streams *streams, uint64_t file_size, struct td_error *err)
{
    struct td_builder *builder = streams->etl->builder;
    struct td_merge merge = {0};
    bool ok = true;

    for (size_t cpu = 0; cpu < streams->cpus.count; cpu++) {
        streams->cpus.items[cpu].record.ticks = streams->etl->zero_ticks;
        if (advance(streams, &streams->cpus.items[cpu]))
            td_merge_add(&merge, item_of(streams, cpu));
    }
    while (ok && merge.count) {
        size_t cpu = merge.items[0].run;
        struct stream *stream = &streams->cpus.items[cpu];
        td_etl_decode(streams->etl, &stream->record);
        if (advance(streams, stream))
            td_merge_replace_first(&merge, item_of(streams, cpu));
        else
            td_merge_remove_first(&merge);
        if (++builder->facts.events % RECORDS_PER_REPORT == 0)
            ok = td_builder_progress(builder, streams->bytes_read, file_size, err);
    }
    for (size_t cpu = 0; cpu < streams->cpus.count; cpu++) /* events can run past the header's end time */
        td_builder_advance(builder, td_etl_time(streams->etl, streams->cpus.items[cpu].record.ticks));
    td_vec_free(&merge);
    return ok;
}

static bool check_algorithm(const struct streams *streams, struct td_cursor file, struct td_error *err)
{
    enum { ALGORITHM_LZNT1 = 2, ALGORITHM_XPRESS_HUFFMAN = 4 };
    struct td_cursor field = td_cursor_at(file, 44);
    uint32_t algorithm = td_cursor_u32(&field);
    if (algorithm != ALGORITHM_LZNT1 && algorithm != ALGORITHM_XPRESS_HUFFMAN)
        return true;
    for (size_t i = 0; i < streams->buffers.count; i++)
        if (streams->buffers.items[i].flags & FLAG_COMPRESSED)
            return td_fail(err, TD_ERR_FORMAT, "its buffers are compressed with %s; only plain XPRESS can be read",
                           algorithm == ALGORITHM_LZNT1 ? "LZNT1" : "XPRESS Huffman");
    return true;
}

bool td_etl_read_streams(struct td_etl *etl, struct td_cursor file, struct td_error *err)
{
    struct streams streams = {.etl = etl};
    list_buffers(&streams, file);
    bool ok = check_algorithm(&streams, file, err) && merge_streams(&streams, file.left, err);

    for (size_t i = 0; i < streams.cpus.count; i++)
        td_vec_free(&streams.cpus.items[i].expanded);
    td_vec_free(&streams.cpus);
    td_vec_free(&streams.buffers);
    return ok;
}
