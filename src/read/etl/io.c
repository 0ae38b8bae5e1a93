#include "read/etl/reader.h"

#include <stdio.h>

enum {
    DISK_READ = 0x0a,
    DISK_FLUSH = 0x0e,
    NAME_DELETED = 0x23,
    FILE_CREATE = 0x40,
    FILE_CLOSE = 0x42,
    FILE_READ = 0x43,
    FILE_WRITE = 0x44,
    MESSAGE_CHECK_DELAY = 38,
};

/* From FILE_CREATE on. Some have a word of their own between the file key and, in version 3, the thread's id. */
static const struct {
    const char *name;
    bool has_extra;
} file_operations[] = {
    {"create", false}, {"cleanup", false}, {"close", false}, {"read", false},  {"write", false},     {"set info", true},
    {"delete", true},  {"rename", true},   {"list", false},  {"flush", false}, {"query info", true}, {"control", true},
};

static const struct {
    uint32_t code;
    const char *name;
} statuses[] = {
    {0x00000000, "SUCCESS"},
    {0x00000103, "PENDING"},
    {0x00000104, "REPARSE"},
    {0x80000005, "BUFFER_OVERFLOW"},
    {0x80000006, "NO_MORE_FILES"},
    {0xc000000d, "INVALID_PARAMETER"},
    {0xc000000f, "NO_SUCH_FILE"},
    {0xc0000011, "END_OF_FILE"},
    {0xc0000022, "ACCESS_DENIED"},
    {0xc0000033, "OBJECT_NAME_INVALID"},
    {0xc0000034, "OBJECT_NAME_NOT_FOUND"},
    {0xc0000035, "OBJECT_NAME_COLLISION"},
    {0xc000003a, "OBJECT_PATH_NOT_FOUND"},
    {0xc0000043, "SHARING_VIOLATION"},
    {0xc0000054, "FILE_LOCK_CONFLICT"},
    {0xc000006d, "LOGON_FAILURE"},
    {0xc000007f, "DISK_FULL"},
    {0xc00000b5, "IO_TIMEOUT"},
    {0xc00000be, "BAD_NETWORK_PATH"},
    {0xc00000cc, "BAD_NETWORK_NAME"},
    {0xc0000120, "CANCELLED"},
    {0xc000023c, "NETWORK_UNREACHABLE"},
    {0xc000023d, "HOST_UNREACHABLE"},
};

/* A file's thread may have exited by the time that its I/O is logged. */
static uint32_t thread_of(struct td_builder *builder, uint32_t tid)
{
    if (!tid || tid == TD_NONE)
        return TD_NONE;
    uint32_t thread = td_thread_find(builder, tid);
    return thread == TD_NONE ? td_thread_of(builder, TD_NONE, tid) : thread;
}

/* Adds the row, named by `key` now or as soon as that has a name. */
static uint32_t add_named(struct td_etl *etl, enum td_table_id table, struct td_operation *operation, uint64_t key)
{
    struct td_etl_io *io = &etl->io;
    uint32_t name = td_map_get(&io->names, key);
    operation->path = name == TD_NONE ? operation->path : name;
    uint32_t row = td_builder_add_operation(etl->builder, table, operation);
    if (key && !operation->path) {
        uint32_t *newest = td_map_at(&io->newest_unnamed, key);
        td_vec_push(&io->unnamed, (struct td_etl_unnamed){table, row, *newest});
        *newest = (uint32_t)io->unnamed.count - 1;
    }
    return row;
}

bool td_etl_decode_file_name(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_etl_io *io = &etl->io;
    struct td_cursor c = record->payload;
    uint64_t key = td_cursor_word(&c, record->pointer_size);
    if (c.overrun)
        return false;
    uint32_t name = td_etl_wide_text(etl, &c);
    for (uint32_t *next = td_map_at(&io->newest_unnamed, key); *next != TD_NONE; *next = io->unnamed.items[*next].next)
        td_table_update(&etl->builder->tables[io->unnamed.items[*next].table], io->unnamed.items[*next].row,
                        TD_OPERATION_FIELD(path), name);
    *td_map_at(&io->names, key) = (uint8_t)record->hook == NAME_DELETED ? TD_NONE : name;
    return true;
}

bool td_etl_decode_disk(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_cursor c = record->payload;
    uint8_t opcode = (uint8_t)record->hook;
    uint32_t disk = td_cursor_u32(&c);
    int64_t size = TD_NULL, offset = TD_NULL;
    uint64_t key = 0;

    td_cursor_skip(&c, 4);
    if (opcode != DISK_FLUSH) {
        size = td_cursor_u32(&c);
        td_cursor_skip(&c, 4);
        offset = (int64_t)td_cursor_u64(&c);
        key = td_cursor_word(&c, record->pointer_size);
        td_cursor_skip(&c, record->pointer_size);
    }
    uint64_t ticks = td_cursor_u64(&c);
    td_cursor_skip(&c, opcode == DISK_FLUSH ? record->pointer_size : 0);
    uint32_t tid = record->version >= 3 ? td_cursor_u32(&c) : record->tid;
    if (c.overrun)
        return false;

    struct td_operation request = td_operation_over(td_etl_time(etl, record->ticks - ticks),
                                                    td_etl_time(etl, record->ticks), thread_of(etl->builder, tid));
    request.type = td_builder_text(etl->builder, opcode == DISK_FLUSH  ? "flush"
                                                 : opcode == DISK_READ ? "read"
                                                                       : "write");
    request.size = size;
    request.offset = offset;
    request.disk = disk;
    request.service_ns =
        td_builder_complete_request(etl->builder, disk, (struct td_span){request.start_ns, request.end_ns});
    add_named(etl, TD_DISK, &request, key);
    return true;
}

bool td_etl_decode_hard_fault(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_cursor c = record->payload;
    uint64_t start = td_cursor_u64(&c);
    td_cursor_skip(&c, 8);
    uint64_t address = td_cursor_word(&c, record->pointer_size), key = td_cursor_word(&c, record->pointer_size);
    uint32_t tid = td_cursor_u32(&c), size = td_cursor_u32(&c);
    if (c.overrun)
        return false;

    struct td_operation fault =
        td_operation_over(td_etl_time(etl, start), td_etl_time(etl, record->ticks), thread_of(etl->builder, tid));
    fault.type = td_builder_text(etl->builder, "hard");
    fault.offset = (int64_t)address;
    fault.size = size;
    uint32_t row = add_named(etl, TD_FAULTS, &fault, key);
    if (fault.thread != TD_NONE)
        td_etl_walks_expect(etl, record, fault.thread,
                            (struct td_etl_claim){.table = TD_FAULTS, .field = TD_OPERATION_FIELD(stack), .row = row});
    return true;
}

bool td_etl_decode_file_operation(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_cursor c = record->payload;
    uint8_t opcode = (uint8_t)record->hook;
    size_t word = record->pointer_size;
    bool transfers = opcode == FILE_READ || opcode == FILE_WRITE;

    td_cursor_skip(&c, transfers ? 8 : 0);
    uint64_t irp = td_cursor_word(&c, word);
    uint32_t tid = record->version < 3 ? (uint32_t)td_cursor_word(&c, word) : 0;
    uint64_t object = td_cursor_word(&c, word), key = opcode == FILE_CREATE ? 0 : td_cursor_word(&c, word);
    td_cursor_skip(&c, file_operations[opcode - FILE_CREATE].has_extra ? word : 0);
    tid = record->version < 3 ? tid : td_cursor_u32(&c);
    int64_t size = transfers ? td_cursor_u32(&c) : TD_NULL, time_ns = td_etl_time(etl, record->ticks);
    td_cursor_skip(&c, opcode == FILE_CREATE ? 12 : 0);
    if (c.overrun)
        return false;

    struct td_operation operation = td_operation_over(time_ns, time_ns, thread_of(etl->builder, tid));
    uint32_t *opened_as = td_map_at(&etl->io.object_names, object);
    *opened_as = opcode == FILE_CREATE ? td_etl_wide_text(etl, &c) : *opened_as;
    operation.path = *opened_as == TD_NONE ? 0 : *opened_as;
    *opened_as = opcode == FILE_CLOSE ? TD_NONE : *opened_as;
    operation.type = td_builder_text(etl->builder, file_operations[opcode - FILE_CREATE].name);
    operation.size = size;
    operation.known = 0;
    uint32_t row = add_named(etl, TD_FILES, &operation, key);
    *td_map_at(&etl->io.open_operations, irp) = row;
    if (operation.thread != TD_NONE)
        td_etl_walks_expect(etl, record, operation.thread,
                            (struct td_etl_claim){.table = TD_FILES, .field = TD_OPERATION_FIELD(stack), .row = row});
    return true;
}

static uint32_t status_name(struct td_builder *builder, uint32_t code)
{
    char unnamed[16];
    for (size_t i = 0; i < TD_COUNT(statuses); i++)
        if (statuses[i].code == code)
            return td_builder_text(builder, statuses[i].name);
    snprintf(unnamed, sizeof unnamed, "0x%08x", code);
    return td_builder_text(builder, unnamed);
}

bool td_etl_decode_file_end(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_table_writer *files = &etl->builder->tables[TD_FILES];
    struct td_cursor c = record->payload;
    uint32_t *row = td_map_at(&etl->io.open_operations, td_cursor_word(&c, record->pointer_size));
    td_cursor_skip(&c, record->pointer_size);
    uint32_t status = td_cursor_u32(&c);
    if (c.overrun || *row == TD_NONE)
        return !c.overrun;

    td_table_update(files, *row, TD_OPERATION_FIELD(end_ns),
                    td_builder_advance(etl->builder, td_etl_time(etl, record->ticks)));
    td_table_update(files, *row, TD_OPERATION_FIELD(status), status_name(etl->builder, status));
    td_table_update(files, *row, TD_OPERATION_FIELD(known), TD_SAW_START | TD_SAW_END);
    *row = TD_NONE;
    return true;
}

bool td_etl_decode_interrupt(struct td_etl *etl, const struct td_etl_record *record)
{
    enum { THREADED_DPC = 0x42, DPC = 0x44, TIMER_DPC = 0x45 };
    struct td_builder *builder = etl->builder;
    struct td_cursor c = record->payload;
    uint8_t opcode = (uint8_t)record->hook;
    uint64_t start = td_cursor_u64(&c), routine = td_cursor_word(&c, record->pointer_size);
    if (c.overrun)
        return false;

    int64_t end_ns = td_etl_time(etl, record->ticks), start_ns = td_etl_time(etl, start);
    const char *type = opcode == DPC            ? "dpc"
                       : opcode == TIMER_DPC    ? "timer dpc"
                       : opcode == THREADED_DPC ? "threaded dpc"
                                                : "isr";
    const struct td_origin kernel = {td_thread_of(builder, 0, 0), end_ns};
    const struct td_interrupt row = {TD_MIN(start_ns, end_ns),
                                     end_ns,
                                     td_builder_text(builder, type),
                                     td_stacks_leaf(builder, kernel, routine),
                                     0,
                                     record->cpu};
    *(struct td_interrupt *)td_table_append(&builder->tables[TD_INTERRUPTS]) = row;
    return true;
}

/* The stalled thread logs the delay when it is over. */
bool td_etl_decode_ui_delay(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_cursor c = td_cursor_at(record->payload, 4);
    int64_t delay_ns = td_cursor_u32(&c) * TD_MS, end_ns = td_etl_time(etl, record->ticks);
    if (c.overrun)
        return false;
    struct td_operation delay =
        td_operation_over(end_ns - delay_ns, end_ns, td_thread_of(etl->builder, record->pid, record->tid));
    delay.type = td_builder_text(etl->builder, (uint8_t)record->hook == MESSAGE_CHECK_DELAY ? "MessageCheckDelay"
                                                                                            : "InputProcessDelay");
    td_builder_add_operation(etl->builder, TD_UI_DELAYS, &delay);
    return true;
}

void td_etl_io_finish(struct td_etl *etl)
{
    struct td_etl_io *io = &etl->io;
    for (size_t i = 0; i < io->open_operations.capacity; i++)
        if (io->open_operations.slots[i].used && io->open_operations.slots[i].value != TD_NONE)
            td_table_update(&etl->builder->tables[TD_FILES], io->open_operations.slots[i].value,
                            TD_OPERATION_FIELD(end_ns), etl->builder->now_ns);
    td_map_fini(&io->names);
    td_map_fini(&io->object_names);
    td_map_fini(&io->newest_unnamed);
    td_map_fini(&io->open_operations);
    td_vec_free(&io->unnamed);
}
