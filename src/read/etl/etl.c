/* read/etl/etl.c: recognizes an ETL file and reads its logfile header. */
#include "read/etl/reader.h"
#include "read/format.h"

#include <stdio.h>

enum clock_type { CLOCK_COUNTER = 1, CLOCK_SYSTEM_TIME, CLOCK_CYCLES };

enum {
    HEADER_BUFFER_TYPE = 4,
    MODE_CIRCULAR = 0x2,
    MODE_IN_MEMORY = 0x400,
    MODE_SYSTEM_LOGGER = 0x02000000,
    TIME_ZONE_SIZE = 176,
    HOOK_GROUP_MASKS = 0x0005,
    FILETIME_NS = 100,
};

#define FILETIME_OF_1970 INT64_C(116444736000000000)

struct logfile {
    uint64_t zero_ticks, start_time, end_time, counter_hz;
    uint32_t build, cpus, mode, buffers, events_lost, buffers_lost, cpu_mhz, clock;
    uint8_t major, minor;
    bool has_kernel_events, whole;
};

static bool read_logfile(struct td_cursor file, struct logfile *log)
{
    struct td_etl_record record = {0};
    struct td_cursor type = td_cursor_at(file, 54), records = td_cursor_at(file, TD_ETL_BUFFER_HEADER_SIZE);
    struct td_cursor start = records;
    uint64_t first = td_cursor_u64(&start);
    /* There is no magic number: a header buffer starts with a system record whose hook is 0. */
    uint16_t kind = (uint16_t)(first >> 16);
    if (td_cursor_u16(&type) != HEADER_BUFFER_TYPE || (kind != 0xc001 && kind != 0xc002) || first >> 48)
        return false;
    *log = (struct logfile){0};
    if (td_etl_record_next(&records, &record) != TD_ETL_RECORD)
        return true;

    struct td_cursor *c = &record.payload;
    log->zero_ticks = record.ticks;
    td_cursor_skip(c, 4);
    log->major = td_cursor_u8(c);
    log->minor = td_cursor_u8(c);
    td_cursor_skip(c, 2);
    log->build = td_cursor_u32(c);
    log->cpus = td_cursor_u32(c);
    log->end_time = td_cursor_u64(c);
    td_cursor_skip(c, 8);
    log->mode = td_cursor_u32(c);
    log->buffers = td_cursor_u32(c);
    td_cursor_skip(c, 8);
    log->events_lost = td_cursor_u32(c);
    log->cpu_mhz = td_cursor_u32(c);
    td_cursor_skip(c, 2 * (size_t)record.pointer_size + TIME_ZONE_SIZE + sizeof(uint64_t));
    log->counter_hz = td_cursor_u64(c);
    log->start_time = td_cursor_u64(c);
    log->clock = td_cursor_u32(c);
    log->buffers_lost = td_cursor_u32(c);
    log->whole = !c->overrun;
    log->has_kernel_events =
        log->mode & MODE_SYSTEM_LOGGER ||
        (td_etl_record_next(&records, &record) == TD_ETL_RECORD && record.hook == HOOK_GROUP_MASKS);
    return true;
}

static int recognize(struct td_cursor head)
{
    struct logfile log;
    return read_logfile(head, &log) ? 1 + log.has_kernel_events + (log.mode & MODE_SYSTEM_LOGGER ? 1 : 0) : 0;
}

static bool set_clock(struct td_etl *etl, const struct logfile *log, struct td_error *err)
{
    if (log->clock == CLOCK_COUNTER)
        etl->ticks_per_second = (int64_t)log->counter_hz;
    else if (log->clock == CLOCK_SYSTEM_TIME)
        etl->ticks_per_second = TD_SECOND / FILETIME_NS;
    else if (log->clock == CLOCK_CYCLES)
        etl->ticks_per_second = (int64_t)log->cpu_mhz * 1000000;
    else
        return td_fail(err, TD_ERR_FORMAT, "the ETL header names an unknown clock (%u)", log->clock);
    if (etl->ticks_per_second <= 0)
        return td_fail(err, TD_ERR_FORMAT, "the ETL header gives its clock no rate");
    etl->zero_ticks = log->zero_ticks;
    etl->ns_per_tick = TD_SECOND % etl->ticks_per_second ? 0 : TD_SECOND / etl->ticks_per_second;
    return true;
}

static void set_facts(struct td_builder *builder, const struct logfile *log)
{
    struct td_facts *facts = &builder->facts;
    char system[64];

    snprintf(system, sizeof system, "Windows %u.%u.%u", log->major, log->minor, log->build);
    facts->system = td_builder_text(builder, system);
    facts->recipe = td_builder_text(
        builder, "xperf -on PROC_THREAD+LOADER+PROFILE+CSWITCH+DISPATCHER -stackwalk Profile+CSwitch+ReadyThread");
    facts->cpus = TD_MIN(log->cpus, (uint32_t)TD_MAX_CPUS);
    facts->events_lost = log->events_lost;
    facts->buffers_lost = log->buffers_lost;
    facts->clock_start_ns = td_scale((int64_t)(log->start_time - (uint64_t)FILETIME_OF_1970), FILETIME_NS, 1);
    facts->wall_start_ns = facts->clock_start_ns;
    if (log->end_time > log->start_time)
        facts->duration_ns = td_scale((int64_t)(log->end_time - log->start_time), FILETIME_NS, 1);
    facts->main_event = td_builder_text(builder, "timer");
    facts->features |= TD_MAIN_EVENT_IS_TIME | TD_PRIORITY_ASCENDS;
}

static bool read_etl(struct td_builder *builder, struct td_cursor file, struct td_error *err)
{
    struct logfile log;
    if (!read_logfile(file, &log) || !log.whole)
        return td_fail(err, TD_ERR_FORMAT, "the ETL file is cut off within its header");

    struct td_etl etl = {
        .builder = builder,
        .circular = log.mode & (MODE_CIRCULAR | MODE_IN_MEMORY),
        .expected_buffers = log.buffers,
        .preempted_reason = td_builder_text(builder, "preempted"),
        .sample_interval_ns = TD_NULL,
    };
    set_facts(builder, &log);
    bool ok = set_clock(&etl, &log, err) && td_etl_read_streams(&etl, file, err);
    if (ok && etl.sample_interval_ns == TD_NULL && builder->tables[TD_SAMPLES].count) {
        builder->facts.features &= ~(uint32_t)TD_MAIN_EVENT_IS_TIME;
        td_builder_notice(builder, "The trace does not give its sampling rate, so samples have counts but no weights.");
    }
    td_etl_io_finish(&etl);
    td_etl_walks_fini(&etl.walks);
    td_text_fini(&etl.text);
    return ok;
}

uint32_t td_etl_wide_text(struct td_etl *etl, struct td_cursor *payload)
{
    td_text_truncate(&etl->text, 0);
    td_text_add_utf16(&etl->text, payload);
    return td_builder_text(etl->builder, td_text_get(&etl->text));
}

const struct td_format td_format_etl = {"etl", recognize, read_etl};
