/* read/etl/io.h: disk requests, file operations, hard faults, interrupts and UI delays. */
#ifndef TD_READ_ETL_IO_H
#define TD_READ_ETL_IO_H

#include "base/map.h"
#include "model/rows.h"
#include "read/etl/record.h"

struct td_etl;

/* A row that waits for the name of its file. Most names come only at the end of the trace. */
struct td_etl_unnamed {
    enum td_table_id table;
    uint32_t row, next;
};

struct td_etl_io {
    struct td_map names, object_names; /* string ids, by file key and by file object */
    struct td_map newest_unnamed;      /* by file key */
    TD_VEC(struct td_etl_unnamed) unnamed;
    struct td_map open_operations; /* rows of `files`, by IRP */
};

/* Ends the file operations that are still open, and releases `etl->io`. */
void td_etl_io_finish(struct td_etl *etl);

bool td_etl_decode_disk(struct td_etl *etl, const struct td_etl_record *record);
bool td_etl_decode_file_name(struct td_etl *etl, const struct td_etl_record *record);
bool td_etl_decode_file_operation(struct td_etl *etl, const struct td_etl_record *record);
bool td_etl_decode_file_end(struct td_etl *etl, const struct td_etl_record *record);
bool td_etl_decode_hard_fault(struct td_etl *etl, const struct td_etl_record *record);
bool td_etl_decode_interrupt(struct td_etl *etl, const struct td_etl_record *record);
bool td_etl_decode_ui_delay(struct td_etl *etl, const struct td_etl_record *record);

#endif
