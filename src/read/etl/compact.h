/* read/etl/compact.h: compact CSwitch records, each of which holds many switches of one CPU.
 *
 * Such a record is logged seconds after its first switch, names only the threads that leave, and codes their states in
 * a way that differs by build. So a survey of the trace comes first; each record then becomes a piece of its own, of
 * ordinary CSwitch records, which is merged with the rest. */
#ifndef TD_READ_ETL_COMPACT_H
#define TD_READ_ETL_COMPACT_H

#include "read/etl/record.h"
#include "read/merge.h"

struct td_etl;

struct td_etl_batch {
    int64_t first_ns;
    uint64_t offset; /* of its payload in the spool */
    uint16_t size;
    int16_t cpu;
    uint8_t file;
    uint8_t next_priority;
    uint32_t next_tid; /* that its last switch brought in, or TD_NONE */
};

enum { TD_ETL_COMPACT_CODES = 64 };

struct td_etl_compact {
    TD_VEC(struct td_etl_batch) batches;
    int spool_fd; /* holds the payloads, since their buffers may be compressed */
    uint64_t spool_size;
    struct td_mapping spool;
    struct td_map last_batches; /* by CPU */
    struct td_map high_codes;   /* by tid: a bit for each code that it had, and that may be a state */
    struct td_map stopped_tids;
    uint8_t first_state_code;
    struct td_error error;
};

/* For each record of the survey. */
void td_etl_compact_survey(struct td_etl *etl, const struct td_etl_record *record);
/* After it. */
bool td_etl_compact_settle(struct td_etl_compact *compact, uint32_t build, struct td_error *err);
/* Safe from any thread. */
void td_etl_compact_expand(const struct td_etl *etl, size_t id, struct td_decoded *decoded);
void td_etl_compact_fini(struct td_etl_compact *compact);

#endif
