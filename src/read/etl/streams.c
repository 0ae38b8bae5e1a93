/* read/etl/streams.c: lists an ETL file's buffers, each of one CPU, and has their records merged by time.
 * Helper threads expand the buffers and read the records' headers. */
#include "read/etl/reader.h"
#include "read/etl/xpress.h"
#include "read/merge.h"

enum {
    FLAG_EVENTS_LOST = 0x02,
    FLAG_BUFFER_LOST = 0x04,
    FLAG_WIDE_CPU = 0x20,
    FLAG_COMPRESSED = 0x40,
    MAX_BUFFER_SIZE = 64 << 20,
    /* Enough for the first record's time. */
    HEAD_SIZE = 24,
    READ_AHEAD = 1024,
    CACHE_LINE = 64,
};

/* The hooks of a made-up record, of pointer size 0, from which on events are missing until the CPU's next buffer. */
enum { LOSS = 1, LOSS_BY_RECORD, LOSS_BY_COMPRESSION };

struct buffer {
    struct td_cursor body;
    uint64_t offset, order;
    uint64_t first_ticks; /* if its first record has no time, those of the buffer before */
    int64_t resumes_ns;   /* when the CPU's next buffer starts */
    uint32_t used;        /* bytes of records, once expanded */
    uint16_t flags, cpu;
    bool ends_in_loss;
};

struct streams {
    struct td_etl *etl;
    TD_VEC(struct buffer) buffers;
    size_t buffer_count;
    uint64_t last_ticks;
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
}

/* The first `size` bytes of the buffer's records, in the file or in `room`. Marked as overrun if they are unreadable.
 */
static struct td_cursor expand(const struct buffer *buffer, uint8_t *room, size_t size)
{
    if (!(buffer->flags & FLAG_COMPRESSED))
        return td_cursor_over(buffer->body.pos, TD_MIN(size, buffer->body.left));
    return td_xpress_expand(buffer->body, room, size) ? td_cursor_over(room, size)
                                                      : (struct td_cursor){.overrun = true};
}

static void report_gap(struct td_etl *etl, int16_t cpu, int64_t start_ns, int64_t end_ns)
{
    td_etl_walks_forget(etl, td_sched_running(etl->builder, cpu));
    td_sched_gap(etl->builder, cpu, (struct td_span){start_ns, end_ns});
}

/* Makes a piece of each of one CPU's buffers that has records, and finds the losses between them. */
static void list_pieces(struct streams *streams, size_t first, size_t past, td_pieces *pieces)
{
    struct td_etl *etl = streams->etl;
    struct buffer *previous = NULL;
    bool lost = false, wraps = etl->circular;

    for (size_t i = first; i < past; i++) {
        struct buffer *buffer = &streams->buffers.items[i];
        uint8_t room[HEAD_SIZE];
        const struct td_cursor head = expand(buffer, room, TD_MIN(buffer->used, sizeof room));
        lost |= buffer->flags & (FLAG_EVENTS_LOST | FLAG_BUFFER_LOST) || (wraps && buffer->offset);
        wraps &= !buffer->offset; /* older buffers than the first may have been overwritten */
        buffer->first_ticks = previous ? previous->first_ticks : etl->zero_ticks;
        if (!head.overrun && !td_etl_first_time(head, &buffer->first_ticks))
            continue;

        int64_t start_ns = td_etl_time(etl, buffer->first_ticks);
        if (previous) {
            previous->resumes_ns = start_ns;
            previous->ends_in_loss = lost;
        } else if (lost) {
            report_gap(etl, (int16_t)buffer->cpu, 0, start_ns);
        }
        buffer->resumes_ns = TD_TIME_MAX;
        td_vec_push(pieces, (struct td_piece){buffer->first_ticks, buffer->order, i});
        previous = buffer;
        lost = false;
    }
    if (previous)
        previous->ends_in_loss = lost || etl->cut_off;
    else if (lost || etl->cut_off)
        report_gap(etl, (int16_t)streams->buffers.items[first].cpu, 0, TD_TIME_MAX);
}

static __attribute__((flatten)) void read_buffer(const void *context, size_t id, struct td_decoded *decoded)
{
    const struct streams *streams = context;
    const struct buffer *buffer = &streams->buffers.items[id];
    td_vec_reserve(&decoded->bytes, buffer->flags & FLAG_COMPRESSED ? buffer->used : 0);
    struct td_cursor records = expand(buffer, decoded->bytes.items, buffer->used);
    uint16_t loss = records.overrun ? LOSS_BY_COMPRESSION : buffer->ends_in_loss ? LOSS : 0;

    for (uint64_t ticks = buffer->first_ticks;; decoded->count++) {
        struct td_etl_record *record = td_decoded_next(decoded, sizeof *record);
        record->ticks = ticks;
        record->cpu = (int16_t)buffer->cpu;
        enum td_etl_step step = td_etl_record_next(&records, record);
        ticks = record->ticks;
        __builtin_prefetch(records.left > READ_AHEAD ? records.pos + READ_AHEAD : NULL);
        __builtin_prefetch(records.left > READ_AHEAD ? records.pos + READ_AHEAD - CACHE_LINE : NULL);
        if (step == TD_ETL_RECORD) {
            td_etl_walks_digest(record);
            continue;
        }
        bool is_cut = streams->etl->cut_off && buffer->resumes_ns == TD_TIME_MAX;
        record->hook = step == TD_ETL_DAMAGE && !is_cut ? LOSS_BY_RECORD : loss;
        record->pointer_size = 0;
        record->buffer = id;
        record->chain_tid = TD_NONE;
        decoded->count += record->hook != 0;
        return;
    }
}

/* A gap is reported as soon as it begins, before other CPUs' events within it. */
static void note_loss(const struct streams *streams, const struct td_etl_record *record)
{
    struct td_etl *etl = streams->etl;
    if (record->hook != LOSS)
        td_builder_skip(etl->builder,
                        record->hook == LOSS_BY_RECORD ? "buffers with an unreadable record" : "compressed buffers");
    report_gap(etl, record->cpu, td_etl_time(etl, record->ticks), streams->buffers.items[record->buffer].resumes_ns);
    etl->builder->facts.events--;
}

/* What a record needs lies in another core's cache and in large tables, so it is asked for in stages beforehand. */
static inline void look_ahead(struct td_etl *etl, const struct td_etl_record *record, size_t left)
{
    enum { RECORD_AHEAD = 20, MEMO_AHEAD = 10, USE_AHEAD = 4 };
    struct td_builder *builder = etl->builder;
    if (left <= RECORD_AHEAD)
        return;
    td_foresee(record + RECORD_AHEAD);
    td_foresee(record[MEMO_AHEAD].payload.pos);
    if (!td_stacks_are_many(&builder->stacks))
        return;
    if (record[MEMO_AHEAD].chain_tid != TD_NONE)
        td_stacks_foresee(builder, td_thread_find(builder, record[MEMO_AHEAD].chain_tid),
                          record[MEMO_AHEAD].chain_hash);
    if (record[USE_AHEAD].chain_tid != TD_NONE)
        td_stacks_foresee_use(builder, td_thread_find(builder, record[USE_AHEAD].chain_tid),
                              record[USE_AHEAD].chain_hash);
}

static void decode(void *context, const void *events, size_t count, const void *end)
{
    struct streams *streams = context;
    struct td_etl *etl = streams->etl;
    const struct td_etl_record *records = events;
    for (size_t i = 0; i < count; i++) {
        look_ahead(etl, &records[i], (size_t)((const struct td_etl_record *)end - &records[i]));
        if (!records[i].pointer_size)
            note_loss(streams, &records[i]);
        else
            td_etl_decode(etl, &records[i]);
    }
    etl->builder->facts.events += (int64_t)count;
    streams->last_ticks = records[count - 1].ticks;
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
    struct streams streams = {.etl = etl, .last_ticks = etl->zero_ticks};
    const struct td_merge merge = {etl->builder, sizeof(struct td_etl_record), read_buffer, decode, &streams, 0};
    td_pieces pieces = {0};

    list_buffers(&streams, file);
    for (size_t first = 0, past = 0; first < streams.buffers.count; first = past) {
        while (past < streams.buffers.count && streams.buffers.items[past].cpu == streams.buffers.items[first].cpu)
            past++;
        list_pieces(&streams, first, past, &pieces);
    }
    bool ok = check_algorithm(&streams, file, err) && td_merge_run(&merge, &pieces, err);
    td_builder_advance(etl->builder, td_etl_time(etl, streams.last_ticks)); /* events can run past the header's end */
    td_vec_free(&pieces);
    td_vec_free(&streams.buffers);
    return ok;
}
