/* read/etl/events.c: picks each record's decoder, and decodes scheduling and sampling. */
#include "read/etl/reader.h"

#include <stdio.h>

enum thread_state { READY = 1, RUNNING, STANDBY, TERMINATED, DEFERRED_READY = 7 };

enum {
    DELAY_EXECUTION = 4,
    READIED_IN_DPC = 1,
    HOOK_INTERVAL_CHANGE = 0x0f48,
    TIMER_SOURCE = 0,
    INTERVAL_UNIT_NS = 100
};

static const char *const wait_reason_names[] = {
    "Executive",
    "FreePage",
    "PageIn",
    "PoolAllocation",
    "DelayExecution",
    "Suspended",
    "UserRequest",
    "WrExecutive",
    "WrFreePage",
    "WrPageIn",
    "WrPoolAllocation",
    "WrDelayExecution",
    "WrSuspended",
    "WrUserRequest",
    "WrEventPair",
    "WrQueue",
    "WrLpcReceive",
    "WrLpcReply",
    "WrVirtualMemory",
    "WrPageOut",
    "WrRendezvous",
    "WrKeyedEvent",
    "WrTerminated",
    "WrProcessInSwap",
    "WrCpuRateControl",
    "WrCalloutStack",
    "WrKernel",
    "WrResource",
    "WrPushLock",
    "WrMutex",
    "WrQuantumEnd",
    "WrDispatchInt",
    "WrPreempted",
    "WrYieldExecution",
    "WrFastMutex",
    "WrGuardedMutex",
    "WrRundown",
    "WrAlertByThreadId",
    "WrDeferredPreempt",
    "WrPhysicalFault",
    "WrIoRing",
    "WrMdlCache",
    "WrRcu",
};

static uint32_t wait_reason(struct td_etl *etl, uint8_t code)
{
    if (!etl->wait_reasons[code]) {
        char unnamed[16];
        snprintf(unnamed, sizeof unnamed, "reason %u", code);
        etl->wait_reasons[code] =
            td_builder_text(etl->builder, code < TD_COUNT(wait_reason_names) ? wait_reason_names[code] : unnamed);
    }
    return etl->wait_reasons[code];
}

static bool decode_switch(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_builder *builder = etl->builder;
    struct td_cursor c = record->payload;
    uint32_t new_tid = td_cursor_u32(&c), old_tid = td_cursor_u32(&c);
    uint8_t new_priority = td_cursor_u8(&c), old_priority = td_cursor_u8(&c);
    td_cursor_skip(&c, 2);
    uint8_t reason = td_cursor_u8(&c);
    td_cursor_skip(&c, 1);
    uint8_t state = td_cursor_u8(&c);
    if (c.overrun)
        return false;

    /* A thread that is still runnable carries a stale wait reason. */
    struct td_leave leave = {TD_THREAD_READY, etl->preempted_reason, 0, old_priority, false};
    if (state != READY && state != RUNNING && state != STANDBY && state != DEFERRED_READY) {
        leave.state = state == TERMINATED ? TD_THREAD_GONE : TD_THREAD_WAITING;
        leave.reason = wait_reason(etl, reason);
        leave.is_sleep = reason == DELAY_EXECUTION;
    }
    int64_t time_ns = td_etl_time(etl, record->ticks);
    uint32_t old_thread = td_thread_of(builder, TD_NONE, old_tid);
    td_sched_out(builder, record->cpu, old_thread, time_ns, &leave);

    uint32_t thread = td_thread_of(builder, TD_NONE, new_tid);
    uint32_t row = td_sched_in(builder, record->cpu, thread, time_ns, old_thread, new_priority);
    td_etl_walks_switched_in(etl, thread, row);
    td_etl_walks_expect(
        etl, record, thread,
        (struct td_etl_claim){.table = TD_SWITCHES, .field = TD_FIELD(struct td_switch, stack), .row = row});
    return true;
}

static bool decode_ready(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_builder *builder = etl->builder;
    struct td_cursor c = record->payload;
    uint32_t tid = td_cursor_u32(&c);
    td_cursor_skip(&c, 2);
    uint8_t flags = td_cursor_u8(&c);
    if (c.overrun)
        return false;

    /* The header's process is the one that the thread is attached to, which need not be its own. */
    uint32_t on_cpu =
        record->tid == TD_NONE ? td_sched_running(builder, record->cpu) : td_thread_of(builder, TD_NONE, record->tid);
    bool by_interrupt = flags & READIED_IN_DPC || (on_cpu != TD_NONE && on_cpu == builder->facts.idle_thread);
    const struct td_wake wake = {td_etl_time(etl, record->ticks), by_interrupt ? TD_WAKE_INTERRUPT : TD_WAKE_THREAD,
                                 on_cpu, 0};
    uint32_t woken = td_thread_of(builder, TD_NONE, tid);

    if (on_cpu == TD_NONE && !by_interrupt)
        return true;
    if (td_sched_wake(builder, woken, &wake) && on_cpu != TD_NONE)
        td_etl_walks_expect_wake(etl, record, on_cpu, woken);
    return true;
}

static bool decode_sample(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_builder *builder = etl->builder;
    struct td_cursor c = record->payload;
    uint64_t address = td_cursor_word(&c, record->pointer_size);
    uint32_t tid = td_cursor_u32(&c);
    if (c.overrun)
        return false;

    struct td_sample sample = {td_etl_time(etl, record->ticks), etl->sample_interval_ns,
                               .event = builder->facts.main_event, .cpu = record->cpu};
    sample.thread = td_thread_find(builder, tid); /* a sample can land between a thread's last switch and its effect */
    if (sample.thread == TD_NONE || sample.time_ns - td_builder_thread(builder, sample.thread)->life.end_ns > TD_MS)
        sample.thread = td_thread_of(builder, TD_NONE, tid);
    sample.frame = td_stacks_leaf(builder, (struct td_origin){sample.thread, sample.time_ns}, address);
    sample.stack = td_stacks_of_leaf(&builder->stacks, sample.frame);

    uint32_t row = td_builder_add_sample(builder, &sample);
    if (!td_etl_is_kernel_address(etl, address, record->pointer_size))
        td_etl_walks_forget(etl, sample.thread);
    td_etl_walks_expect(
        etl, record, sample.thread,
        (struct td_etl_claim){.table = TD_SAMPLES, .field = TD_FIELD(struct td_sample, stack), .row = row});
    return true;
}

static bool decode_interval(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_cursor c = record->payload;
    uint32_t source = td_cursor_u32(&c), interval = td_cursor_u32(&c), old_interval = td_cursor_u32(&c);
    if (c.overrun || source != TIMER_SOURCE || !interval)
        return !c.overrun;

    if (etl->sample_interval_ns == TD_NULL) { /* samples come before the first record that gives their rate */
        struct td_table_writer *samples = &etl->builder->tables[TD_SAMPLES];
        int64_t earlier = record->hook == HOOK_INTERVAL_CHANGE && old_interval ? old_interval : interval;
        for (uint32_t row = 0; row < samples->count; row++)
            td_table_update(samples, row, (struct td_field)TD_FIELD(struct td_sample, weight),
                            earlier * INTERVAL_UNIT_NS);
    }
    etl->sample_interval_ns = (int64_t)interval * INTERVAL_UNIT_NS;
    return true;
}

static bool decode_computer(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_cursor name = td_cursor_at(record->payload, 20);
    etl->builder->facts.host = td_etl_wide_text(etl, &name);
    return true;
}

static bool note_compact_switches(struct td_etl *etl, const struct td_etl_record *record)
{
    (void)record;
    if (!etl->has_compact_switches)
        td_builder_notice(etl->builder, "The trace's context switches are in the compact form, which is not read.");
    etl->has_compact_switches = true;
    return true;
}

typedef bool decoder(struct td_etl *etl, const struct td_etl_record *record);

static decoder *decoder_of(uint16_t hook)
{
    /* clang-format off */
    switch (hook) {
    case 0x010a: case 0x010b: case 0x010e: return td_etl_decode_disk;
    case 0x0220: return td_etl_decode_hard_fault;
    case 0x0400: case 0x0420: case 0x0423: case 0x0424: return td_etl_decode_file_name;
    case 0x0440: case 0x0441: case 0x0442: case 0x0443: case 0x0444: case 0x0445: case 0x0446: case 0x0447:
    case 0x0448: case 0x0449: case 0x044a: case 0x044b: return td_etl_decode_file_operation;
    case 0x044c: return td_etl_decode_file_end;
    case 0x0f32: case 0x0f42: case 0x0f43: case 0x0f44: case 0x0f45: return td_etl_decode_interrupt;
    case TD_ETL_WIN32K | 37: case TD_ETL_WIN32K | 38: return td_etl_decode_ui_delay;
    case 0x0301: case 0x0302: case 0x0303: case 0x0304: return td_etl_decode_process;
    case 0x0501: case 0x0502: case 0x0503: case 0x0504: return td_etl_decode_thread;
    case 0x030a: case 0x140a: case 0x1402: case 0x1403: case 0x1404: return td_etl_decode_image;
    case 0x0524: return decode_switch;
    case 0x0525: return note_compact_switches;
    case 0x0532: return decode_ready;
    case 0x0548: return td_etl_decode_thread_name;
    case 0x0b0a: return decode_computer;
    case 0x0f2e: return decode_sample;
    case 0x0f48: case 0x0f49: case 0x0f4a: return decode_interval;
    case 0x1820: return td_etl_decode_stack;
    case 0x1823: case 0x1824: return td_etl_decode_key_definition;
    case 0x1825: case 0x1826: return td_etl_decode_key_use;
    default: return NULL;
    }
    /* clang-format on */
}

void td_etl_decode(struct td_etl *etl, const struct td_etl_record *record)
{
    decoder *decode = decoder_of(record->hook);
    if (decode && !decode(etl, record))
        td_builder_skip(etl->builder, "events that are too short");
}
