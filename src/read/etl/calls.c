/* read/etl/calls.c: calls into the kernel: the registry, system calls and drivers. */
#include "read/etl/reader.h"

enum { CREATE_KEY = 0x0a, OPEN_KEY = 0x0b, KEY_DELETED = 0x17, COMPLETING = 0x10 };

void td_etl_decode_key_name(struct td_etl *etl, const struct td_etl_record *record)
{
    td_etl_names_set(&etl->key_names, etl->builder, td_etl_get(record, TD_F_Kcb), td_etl_text(etl, record, TD_F_Name),
                     (uint8_t)record->hook == KEY_DELETED);
}

/* In a create or an open the name is a path under the key; elsewhere it is that of a value. */
void td_etl_decode_registry(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_operation call = td_operation_since(td_etl_start(etl, record), td_etl_site_on_cpu(etl, record));
    bool opens = (uint8_t)record->hook == CREATE_KEY || (uint8_t)record->hook == OPEN_KEY;
    uint64_t key = td_etl_get(record, TD_F_Kcb);

    *(opens ? &call.path : &call.name) = td_etl_text(etl, record, TD_F_Name);
    call.type = record->layout->type;
    call.status = td_etl_status(etl->builder, td_etl_get32(record, TD_F_Status));
    uint32_t row = td_operation_add(etl->builder, TD_REGISTRY, &call);
    if (!opens || *td_text_get(&etl->text) != '\\')
        td_etl_names_give(&etl->key_names, etl->builder, key,
                          (struct td_etl_unnamed){TD_REGISTRY, row, .below = call.path});
    td_etl_walks_expect(etl, record, call.thread, TD_REGISTRY, TD_OPERATION_FIELD(stack), row);
}

/* Neither end names its thread. With no switches to tell it, a call that blocks cannot be followed, so none is. */
void td_etl_decode_syscall(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_builder *builder = etl->builder;
    struct td_operation call = td_operation_since(record->time_ns, td_etl_site_on_cpu(etl, record));
    if (td_etl_has(record, TD_F_Status)) {
        uint32_t code = td_etl_get32(record, TD_F_Status);
        uint32_t row =
            td_operation_end(builder, TD_SYSCALLS, call.thread, record->time_ns, td_etl_status(builder, code));
        if (row != TD_NONE)
            td_table_update(&builder->tables[TD_SYSCALLS], row, TD_OPERATION_FIELD(value), code);
        return;
    }
    call.frame = td_etl_routine(etl, record);
    call.known = 0;
    uint32_t row = call.thread == TD_NONE ? td_operation_add(builder, TD_SYSCALLS, &call)
                                          : td_operation_begin(builder, TD_SYSCALLS, call.thread, call);
    td_etl_walks_expect(etl, record, call.thread, TD_SYSCALLS, TD_OPERATION_FIELD(stack), row);
}

static uint64_t match_of(const struct td_etl_record *record)
{
    return td_pair(record->hook & COMPLETING, td_etl_get32(record, TD_F_MatchId));
}

void td_etl_decode_driver_call(struct td_etl *etl, const struct td_etl_record *record)
{
    static const char *const functions[] = {
        "create",
        "create pipe",
        "close",
        "read",
        "write",
        "query info",
        "set info",
        "query ea",
        "set ea",
        "flush",
        "query volume",
        "set volume",
        "directory control",
        "fs control",
        "device control",
        "internal control",
        "shutdown",
        "lock control",
        "cleanup",
        "create mailslot",
        "query security",
        "set security",
        "power",
        "system control",
        "device change",
        "query quota",
        "set quota",
        "pnp",
    };
    struct td_operation call = td_operation_since(record->time_ns, td_etl_site_on_cpu(etl, record));
    uint32_t major = td_etl_get32(record, TD_F_Major),
             opened_as = td_map_get(&etl->object_names, td_etl_get(record, TD_F_FileObject));

    call.type = record->layout->type || major >= TD_COUNT(functions) ? record->layout->type
                                                                     : td_builder_text(etl->builder, functions[major]);
    call.frame = td_etl_routine(etl, record);
    call.path = opened_as == TD_NONE ? 0 : opened_as;
    td_etl_walks_expect(etl, record, call.thread, TD_DRIVERS, TD_OPERATION_FIELD(stack),
                        td_operation_begin(etl->builder, TD_DRIVERS, match_of(record), call));
}

void td_etl_decode_driver_return(struct td_etl *etl, const struct td_etl_record *record)
{
    td_operation_end(etl->builder, TD_DRIVERS, match_of(record), record->time_ns, 0);
}
