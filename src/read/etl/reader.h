/* read/etl/reader.h: the state that the parts of the ETL reader share. docs/formats.md has the format's facts. */
#ifndef TD_READ_ETL_READER_H
#define TD_READ_ETL_READER_H

#include "model/builder.h"
#include "read/etl/io.h"
#include "read/etl/walks.h"

enum { TD_ETL_BUFFER_HEADER_SIZE = 72, TD_ETL_WAIT_REASONS = 256 };

struct td_etl {
    struct td_builder *builder;
    uint64_t zero_ticks;
    int64_t ticks_per_second;
    int64_t ns_per_tick; /* 0 unless it is a whole number */
    bool circular, cut_off, has_compact_switches;
    uint32_t expected_buffers;
    uint32_t preempted_reason, wait_reasons[TD_ETL_WAIT_REASONS];
    int64_t sample_interval_ns; /* TD_NULL until the trace gives it */
    struct td_etl_walks walks;
    struct td_etl_io io;
    struct td_text text;
};

/* Subtracts before scaling, so that a long uptime cannot overflow. */
static inline int64_t td_etl_time(const struct td_etl *etl, uint64_t ticks)
{
    int64_t elapsed = (int64_t)(ticks - etl->zero_ticks), ns;
    if (!etl->ns_per_tick || __builtin_mul_overflow(elapsed, etl->ns_per_tick, &ns))
        ns = td_scale(elapsed, TD_SECOND, etl->ticks_per_second);
    return TD_CLAMP(ns, 0, TD_TIME_MAX);
}

/* Consumes a UTF-16 string and interns it. */
uint32_t td_etl_wide_text(struct td_etl *etl, struct td_cursor *payload);

/* streams.c: passes every record of the file to td_etl_decode(), in time order. */
bool td_etl_read_streams(struct td_etl *etl, struct td_cursor file, struct td_error *err);

/* events.c */
void td_etl_decode(struct td_etl *etl, const struct td_etl_record *record);

/* lives.c. Each decoder returns false if the payload is too short. */
bool td_etl_decode_process(struct td_etl *etl, const struct td_etl_record *record);
bool td_etl_decode_thread(struct td_etl *etl, const struct td_etl_record *record);
bool td_etl_decode_thread_name(struct td_etl *etl, const struct td_etl_record *record);
bool td_etl_decode_image(struct td_etl *etl, const struct td_etl_record *record);

#endif
