/* read/etl/record.h: the headers of ETL records, of every kind, as one struct. */
#ifndef TD_READ_ETL_RECORD_H
#define TD_READ_ETL_RECORD_H

#include "base/cursor.h"
#include "base/memory.h"

/* Win32k is no kernel group, but its events get hooks of this form too, with their id as the opcode. */
enum { TD_ETL_WIN32K = 0xfe00, TD_ETL_NO_HOOK = 0xffff };

struct td_etl_record {
    uint64_t ticks;
    struct td_cursor payload;
    union {
        uint64_t chain_hash; /* of a stack record's frames, or a sample's address */
        size_t buffer;       /* for streams.c */
    };
    uint32_t chain_tid; /* whose address space those are in; TD_NONE if they are the kernel's, or there are none */
    uint32_t pid, tid;  /* TD_NONE if the header has none */
    uint16_t hook;      /* a kernel event's group << 8 | opcode */
    int16_t cpu;
    uint8_t version, pointer_size;
};

enum td_etl_step { TD_ETL_RECORD, TD_ETL_END, TD_ETL_DAMAGE };

/* Decodes the next record of a buffer. `cpu`, and `ticks` if the record has no time, are left as they were. */
enum td_etl_step td_etl_record_next(struct td_cursor *buffer, struct td_etl_record *record);
/* `head` is the start of a buffer. False if that has no records; `ticks` is left as it was if the first has no time. */
bool td_etl_first_time(struct td_cursor head, uint64_t *ticks);

#endif
