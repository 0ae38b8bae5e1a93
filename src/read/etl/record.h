/* read/etl/record.h: the headers of ETL records, of every kind, as one struct. */
#ifndef TD_READ_ETL_RECORD_H
#define TD_READ_ETL_RECORD_H

#include "base/cursor.h"
#include "base/memory.h"

/* A hook is a group << 8 | an opcode. These groups stand for providers, and the low byte of an id is the opcode. */
enum td_etl_group {
    TD_ETL_IMAGE_IDS = 0x20,
    TD_ETL_MERGED_CONFIG,
    TD_ETL_DESCRIPTIONS,
    TD_ETL_WIN32K,
    TD_ETL_MULTI_MAIN,
    TD_ETL_MULTI_WORKER,
    TD_ETL_MULTI_FRAME_RATE,
    TD_ETL_MULTI_INPUT,
    TD_ETL_RUNTIME,
    TD_ETL_RUNTIME_RUNDOWN,
    TD_ETL_GROUPS,
};

enum { TD_ETL_NO_HOOK = 0xffff };

enum td_etl_family { TD_ETL_WPP, TD_ETL_SYSTEM, TD_ETL_PERFINFO, TD_ETL_CLASSIC, TD_ETL_MODERN, TD_ETL_MADE_UP };

struct td_etl_record {
    int64_t time_ns;
    const uint8_t *bytes;
    const struct td_etl_layout *layout; /* NULL if none is built in */
    union {
        uint64_t chain_hash; /* of a stack record's frames, or a sample's address */
        size_t buffer;       /* for streams.c */
    };
    uint32_t chain_tid; /* whose address space those are in; TD_NONE if they are the kernel's, or there are none */
    uint32_t pid, tid;  /* TD_NONE if the header has none */
    uint16_t payload_at, size;
    uint16_t hook;
    int16_t cpu;
    uint8_t version, pointer_size, family, file;
};

/* What a classic or a modern header says that the event is. A classic one has an opcode for an id, and no task. */
struct td_etl_descriptor {
    struct td_cursor provider, activity;
    uint16_t id, task;
    uint8_t version, opcode;
    bool is_text; /* the payload is one string */
};

enum td_etl_item {
    TD_ETL_ITEM_STACK32 = 5,
    TD_ETL_ITEM_STACK64,
    TD_ETL_ITEM_SCHEMA = 11,
    TD_ETL_ITEM_TRAITS,
};

enum td_etl_step { TD_ETL_RECORD, TD_ETL_END, TD_ETL_DAMAGE };

enum { TD_ETL_GUID_SIZE = 16, TD_ETL_MANIFEST_ID = 65534 };

/* Decodes the header of a buffer's next record. `ticks` is left as it was if the record has no time. */
enum td_etl_step td_etl_record_next(struct td_cursor *buffer, struct td_etl_record *record, uint64_t *ticks);
/* `head` is the start of a buffer. False if that has no records; `ticks` is left as it was if the first has no time. */
bool td_etl_first_time(struct td_cursor head, uint64_t *ticks);

struct td_etl_descriptor td_etl_descriptor_of(const struct td_etl_record *record);
/* The data of a modern record's extended item; empty if it has none of that type. */
struct td_cursor td_etl_item_of(const struct td_etl_record *record, enum td_etl_item type);

static inline struct td_cursor td_etl_payload(const struct td_etl_record *record)
{
    return td_cursor_over(record->bytes + record->payload_at, (size_t)(record->size - record->payload_at));
}

#endif
