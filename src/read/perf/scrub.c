/* read/perf/scrub.c: copies a perf.data file with call chains in place of its samples' user registers and stacks.
 * perf reads the copy too. */
#include "base/file.h"
#include "read/perf/reader.h"

enum {
    DUMP_BITS = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
    NO_USER_CHAIN = 1 << 22,
    FLUSH_SIZE = 1 << 20,
    /* In the file's header. */
    ENTRY_SIZE_AT = 16,
    ATTRS_AT = 24,
    DATA_SIZE_AT = 48,
    FEATURES_AT = 72,
    FEATURE_WORDS = 4,
    SECTION_SIZE = 16,
    /* In an attribute. */
    SAMPLE_TYPE_AT = 24,
    FLAGS_AT = 40,
    REGISTER_MASK_AT = 80,
    DEEPEST_CHAIN_AT = 108,
};

struct copy {
    const struct td_perf *perf;
    const struct td_scrubbing *scrubbing;
    struct td_text pending;
    td_addresses frames;
    uint64_t written;
    uint64_t old_end, shrinkage; /* of the records */
    struct td_error *err;
    bool ok;
};

static void flush(struct copy *copy)
{
    copy->ok = copy->ok && td_file_write_at(copy->scrubbing->fd, copy->pending.bytes, copy->pending.length,
                                            copy->written, copy->err);
    copy->written += copy->pending.length;
    td_text_truncate(&copy->pending, 0);
}

static void add_bytes(struct copy *copy, const uint8_t *first, const uint8_t *past)
{
    td_text_append(&copy->pending, first, (size_t)(past - first));
}

static void add_word(struct copy *copy, uint64_t word)
{
    td_text_append(&copy->pending, &(uint64_t){htole64(word)}, sizeof word);
}

/* A sample that is too short may still hold part of a dump, and is left out. */
static void add_sample(struct copy *copy, const struct td_perf_record *record)
{
    struct td_perf_sample sample;
    const struct td_perf_dump dump = td_perf_sample_parse(record, &sample)
                                         ? td_perf_dump_of(record->event, &sample)
                                         : (struct td_perf_dump){.whole.overrun = true};
    if (dump.whole.overrun)
        return;
    bool has_chain = record->event->sample_type & PERF_SAMPLE_CALLCHAIN;
    size_t size = sizeof(uint64_t) + record->body.left - dump.whole.left;
    copy->frames.count = 0;
    td_vec_push(&copy->frames, (uint64_t)PERF_CONTEXT_USER);
    if (dump.registers.left)
        copy->scrubbing->add_frames(copy->scrubbing->context, (uint64_t)(dump.registers.pos - copy->perf->file.pos),
                                    &copy->frames);
    size_t count =
        has_chain && copy->frames.count > 1 ? TD_MIN(copy->frames.count, (UINT16_MAX - size) / sizeof(uint64_t)) : 0;

    add_word(copy, record->type | (uint64_t)record->misc << 32 | (uint64_t)(size + count * sizeof(uint64_t)) << 48);
    if (has_chain) {
        add_bytes(copy, record->body.pos, sample.chain.pos - sizeof(uint64_t));
        add_word(copy, sample.chain.left / sizeof(uint64_t) + count);
        add_bytes(copy, sample.chain.pos, sample.chain.pos + sample.chain.left);
    }
    for (size_t i = 0; i < count; i++)
        add_word(copy, copy->frames.items[i]);
    add_bytes(copy, has_chain ? sample.chain.pos + sample.chain.left : record->body.pos, dump.whole.pos);
    add_bytes(copy, dump.whole.pos + dump.whole.left, record->body.pos + record->body.left);
}

static void add_records(struct copy *copy)
{
    struct td_cursor rest = copy->perf->data;
    const uint8_t *first = rest.pos;
    for (struct td_perf_record record; copy->ok && td_perf_record_next(&rest, &copy->perf->events, &record);
         first = rest.pos) {
        if (record.type != PERF_RECORD_SAMPLE || (record.event && !(record.event->sample_type & DUMP_BITS)))
            add_bytes(copy, first, rest.pos);
        else if (record.event)
            add_sample(copy, &record);
        if (copy->pending.length < FLUSH_SIZE)
            continue;
        flush(copy);
        copy->ok = copy->ok && td_progress_report(copy->scrubbing->progress, "Packing",
                                                  copy->perf->data.left - rest.left, copy->perf->data.left, copy->err);
    }
    flush(copy);
}

static uint64_t word_at(const struct copy *copy, uint64_t offset)
{
    struct td_cursor at = td_cursor_at(copy->perf->file, offset);
    return td_cursor_u64(&at);
}

static uint64_t moved(const struct copy *copy, uint64_t offset)
{
    return offset >= copy->old_end ? offset - copy->shrinkage : offset;
}

static void patch(struct copy *copy, uint64_t offset, uint64_t value, size_t size)
{
    if (offset < copy->perf->file.left && size <= copy->perf->file.left - offset)
        copy->ok = copy->ok && td_file_write_at(copy->scrubbing->fd, &(uint64_t){htole64(value)}, size,
                                                moved(copy, offset), copy->err);
}

static void move_section(struct copy *copy, uint64_t offset)
{
    patch(copy, offset, moved(copy, word_at(copy, offset)), sizeof(uint64_t));
}

static void patch_attribute(struct copy *copy, uint64_t at, uint64_t size)
{
    move_section(copy, at + size);
    if (!(word_at(copy, at + SAMPLE_TYPE_AT) & DUMP_BITS))
        return;
    patch(copy, at + SAMPLE_TYPE_AT, word_at(copy, at + SAMPLE_TYPE_AT) & ~(uint64_t)DUMP_BITS, sizeof(uint64_t));
    patch(copy, at + FLAGS_AT, word_at(copy, at + FLAGS_AT) & ~(uint64_t)NO_USER_CHAIN, sizeof(uint64_t));
    if (size > DEEPEST_CHAIN_AT) {
        patch(copy, at + REGISTER_MASK_AT, 0, sizeof(uint64_t));
        patch(copy, at + DEEPEST_CHAIN_AT, UINT16_MAX, sizeof(uint16_t));
    }
}

static void patch_header(struct copy *copy)
{
    uint64_t entry_size = word_at(copy, ENTRY_SIZE_AT), data_size = word_at(copy, DATA_SIZE_AT), table = copy->old_end;
    patch(copy, DATA_SIZE_AT, data_size ? data_size - copy->shrinkage : 0, sizeof(uint64_t));
    move_section(copy, ATTRS_AT);
    for (size_t i = 0; i < copy->perf->events.all.count; i++)
        patch_attribute(copy, word_at(copy, ATTRS_AT) + i * entry_size, entry_size - SECTION_SIZE);
    for (size_t i = 0; i < FEATURE_WORDS; i++)
        for (uint64_t bits = word_at(copy, FEATURES_AT + i * sizeof bits); bits;
             bits &= bits - 1, table += SECTION_SIZE)
            move_section(copy, table);
}

bool td_perf_scrub(struct td_perf *perf, const struct td_scrubbing *scrubbing, struct td_error *err)
{
    const struct td_cursor file = perf->file;
    struct copy copy = {perf, scrubbing, .old_end = (uint64_t)(perf->data.pos - file.pos) + perf->data.left, .err = err,
                        .ok = true};
    uint64_t types = 0;
    for (size_t i = 0; i < perf->events.all.count; i++)
        types |= perf->events.all.items[i].sample_type;
    if (!(types & DUMP_BITS))
        return true;

    add_bytes(&copy, file.pos, perf->data.pos);
    add_records(&copy);
    copy.shrinkage = copy.old_end - copy.written;
    add_bytes(&copy, file.pos + copy.old_end, file.pos + file.left);
    flush(&copy);
    patch_header(&copy);
    td_text_fini(&copy.pending);
    td_vec_free(&copy.frames);
    return copy.ok;
}
