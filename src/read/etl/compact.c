#include "read/etl/reader.h"

#include <unistd.h>

enum {
    HOOK_THREAD_STOP = 0x0502,
    HOOK_SWITCH = 0x0524,
    HOOK_COMPACT = 0x0525,
    TIDS_AT = 8,
    PRIORITIES_AT = 72,
    PACKETS_AT = 88,
    SWITCH_SIZE = 16,
    RUNNING = 2,
    TERMINATED = 4,
    WAITING = 5,
    FEWEST_REASONS = 37,
};

/* One switch: who left, and how. */
struct packet {
    uint64_t ticks;
    uint32_t tid;
    uint8_t priority, code;
};

/* `packet` holds the one before. False at the end. */
static bool next_packet(struct td_cursor payload, struct td_cursor *rest, struct packet *packet)
{
    static const uint8_t sizes[] = {2, 4, 4, 8};
    if (!rest->left)
        return false;
    unsigned type = *rest->pos & 3;
    uint64_t bits = td_cursor_uint(rest, sizes[type]), index = (type == 2 ? bits >> 2 : bits >> 32) & 15;
    struct td_cursor tid = td_cursor_at(payload, TIDS_AT + 4 * index),
                     base = td_cursor_at(payload, PRIORITIES_AT + index);

    *packet = (struct packet){.ticks = packet->ticks + ((uint32_t)bits >> (type == 2 ? 15 : 2))};
    if (type >= 2) {
        packet->tid = td_cursor_u32(&tid);
        packet->priority = (uint8_t)(type == 2 ? td_cursor_u8(&base) + (bits >> 6 & 7) : bits >> 42 & 31);
        packet->code = (type == 2 ? bits >> 9 : bits >> 36) & (TD_ETL_COMPACT_CODES - 1);
    }
    return !rest->overrun;
}

static struct packet first_time(struct td_cursor payload)
{
    return (struct packet){.ticks = td_cursor_u64(&payload)};
}

void td_etl_note_compact(struct td_etl *etl, const struct td_etl_record *record)
{
    (void)record;
    etl->builder->needs_survey = !etl->input->is_surveyed;
}

static void add_batch(struct td_etl *etl, const struct td_etl_record *record, struct td_cursor payload,
                      struct packet first)
{
    struct td_etl_compact *compact = &etl->compact;
    uint32_t *last = td_map_at(&compact->last_batches, (uint64_t)record->cpu);
    if (*last != TD_NONE) {
        compact->batches.items[*last].next_tid = first.tid;
        compact->batches.items[*last].next_priority = first.priority;
    }
    *last = (uint32_t)compact->batches.count;
    td_vec_push(&compact->batches,
                (struct td_etl_batch){td_etl_time(&etl->files[record->file], first.ticks), compact->spool_size,
                                      (uint16_t)payload.left, record->cpu, record->file, 0, TD_NONE});
    if (compact->error.code == TD_OK &&
        (compact->spool_size || td_cache_scratch(etl->input->cache, &compact->spool_fd, &compact->error)))
        td_file_write_at(compact->spool_fd, payload.pos, payload.left, compact->spool_size, &compact->error);
    compact->spool_size += payload.left;
}

void td_etl_compact_survey(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_etl_compact *compact = &etl->compact;
    const struct td_cursor payload = td_etl_payload(record);
    if (record->hook == HOOK_THREAD_STOP && record->layout)
        *td_map_at(&compact->stopped_tids, td_etl_get32(record, TD_F_Tid)) = 0;
    if (record->hook != HOOK_COMPACT)
        return;

    struct td_cursor rest = td_cursor_at(payload, PACKETS_AT);
    struct packet packet = first_time(payload);
    for (bool is_first = true; next_packet(payload, &rest, &packet); is_first = false) {
        if (is_first)
            add_batch(etl, record, payload, packet);
        uint32_t *codes = td_map_at(&compact->high_codes, packet.tid);
        *codes = (*codes == TD_NONE ? 0 : *codes) |
                 (packet.code >= FEWEST_REASONS ? 1U << (packet.code - FEWEST_REASONS) : 0);
    }
}

/* Codes from the kernel's count of wait reasons on are states. That of a thread's end is the code that all threads that
 * stopped have, and no other. Failing that, the count is taken from the build. */
static uint8_t find_first_state_code(const struct td_etl_compact *compact, uint32_t build)
{
    int64_t best_votes = 0;
    uint8_t best = build >= 26100   ? 43
                   : build >= 22000 ? 42
                   : build >= 17134 ? 40
                   : build >= 9200  ? 39
                                    : FEWEST_REASONS;
    for (uint8_t first = FEWEST_REASONS, usual = best; first + TERMINATED < TD_ETL_COMPACT_CODES; first++) {
        int64_t votes = 0;
        for (size_t i = 0; i < compact->high_codes.capacity; i++) {
            const struct td_map_slot *thread = &compact->high_codes.slots[i];
            if (thread->used && thread->value >> (first + TERMINATED - FEWEST_REASONS) & 1)
                votes += td_map_get(&compact->stopped_tids, thread->key) == TD_NONE ? -1 : 1;
        }
        if (votes > best_votes || (votes && votes == best_votes && first == usual)) {
            best_votes = votes;
            best = first;
        }
    }
    return best;
}

bool td_etl_compact_settle(struct td_etl_compact *compact, uint32_t build, struct td_error *err)
{
    compact->first_state_code = find_first_state_code(compact, build);
    if (compact->error.code != TD_OK) {
        *err = compact->error;
        return false;
    }
    return !compact->spool_size || td_mapping_open(&compact->spool, compact->spool_fd, err);
}

static void write_switch(uint8_t *bytes, const struct td_etl_places *places, enum td_etl_field field, uint32_t value)
{
    uint32_t little = htole32(value);
    memcpy(bytes + places->of[field].offset, &little, places->of[field].size);
}

void td_etl_compact_expand(const struct td_etl *etl, size_t id, struct td_decoded *decoded)
{
    const struct td_etl_compact *compact = &etl->compact;
    const struct td_etl_batch *batch = &compact->batches.items[id];
    struct td_cursor spool = td_cursor_at(td_mapping_cursor(&compact->spool), batch->offset);
    const struct td_cursor payload = td_cursor_split(&spool, batch->size);
    struct td_etl_record made = {.chain_tid = TD_NONE,
                                 TD_NONE,
                                 TD_NONE,
                                 0,
                                 SWITCH_SIZE,
                                 HOOK_SWITCH,
                                 batch->cpu,
                                 2,
                                 8,
                                 TD_ETL_MADE_UP,
                                 batch->file};
    struct td_cursor rest = td_cursor_at(payload, PACKETS_AT);
    struct packet packet = first_time(payload);

    made.layout = td_etl_layout_of(etl->layouts, &made);
    td_vec_reserve(&decoded->bytes, payload.left / 2 * SWITCH_SIZE);
    for (bool goes_on = next_packet(payload, &rest, &packet); goes_on; decoded->count++) {
        const struct packet old = packet;
        const struct td_etl_places *places = made.layout->places;
        uint8_t *bytes = memset(decoded->bytes.items + decoded->count * SWITCH_SIZE, 0, SWITCH_SIZE);
        goes_on = next_packet(payload, &rest, &packet);
        write_switch(bytes, places, TD_F_NewTid, goes_on ? packet.tid : batch->next_tid);
        write_switch(bytes, places, TD_F_NewPriority, goes_on ? packet.priority : batch->next_priority);
        write_switch(bytes, places, TD_F_OldTid, old.tid);
        write_switch(bytes, places, TD_F_OldPriority, old.priority);
        write_switch(bytes, places, TD_F_OldWaitReason, old.code);
        write_switch(bytes, places, TD_F_OldState,
                     !old.tid                               ? RUNNING
                     : old.code < compact->first_state_code ? WAITING
                                                            : (uint32_t)(old.code - compact->first_state_code));
        made.bytes = bytes;
        made.time_ns = td_etl_time(&etl->files[batch->file], old.ticks);
        *(struct td_etl_record *)td_decoded_next(decoded, sizeof made) = made;
    }
}

void td_etl_compact_fini(struct td_etl_compact *compact)
{
    if (compact->spool_size && compact->spool_fd >= 0)
        close(compact->spool_fd);
    td_mapping_close(&compact->spool);
    td_vec_free(&compact->batches);
    td_map_fini(&compact->last_batches);
    td_map_fini(&compact->high_codes);
    td_map_fini(&compact->stopped_tids);
}
