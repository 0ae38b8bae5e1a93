/* read/etl/lives.c: process, thread and image events.
 * Rundowns list what exists at the start or the end of a trace; their times are not those of a birth or an exit. */
#include "read/etl/reader.h"

#include <strings.h>

enum opcode { START = 1, STOP, RUNDOWN_AT_START, RUNDOWN_AT_END, IMAGE_LOAD = 0x0a, DEFUNCT = 0x27 };

enum { STILL_RUNNING = 259, SYSTEM_PID = 4 };

void td_etl_decode_process(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_builder *builder = etl->builder;
    uint8_t opcode = (uint8_t)record->hook;
    uint32_t pid = td_etl_get32(record, TD_F_Pid);
    int32_t exit_status = (int32_t)td_etl_get32(record, TD_F_ExitStatus);
    if (opcode == DEFUNCT) /* it exited before the trace */
        return;

    uint32_t process = opcode == START ? td_process_start(builder, pid, record->time_ns) : td_process_of(builder, pid);
    struct td_life *life = &td_builder_process(builder, process)->life;
    life->parent_pid = td_etl_get32(record, TD_F_ParentPid);
    life->known |= pid == SYSTEM_PID ? TD_OF_KERNEL : 0;
    if (!life->process_name)
        life->process_name = td_etl_text(etl, record, TD_F_Name);
    if (!life->command_line)
        life->command_line = td_etl_text(etl, record, TD_F_CommandLine);
    if (opcode == STOP) {
        life->exit_status = exit_status == STILL_RUNNING ? TD_NULL : exit_status;
        td_process_end(builder, process, record->time_ns);
    }
}

/* The name was added without a new version, so only the length tells whether it is there. */
static void name_thread(struct td_etl *etl, const struct td_etl_record *record, uint32_t thread)
{
    uint32_t name = td_etl_text(etl, record, TD_F_Name);
    if (name)
        td_builder_thread(etl->builder, thread)->life.name = name;
}

void td_etl_decode_thread(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_builder *builder = etl->builder;
    uint8_t opcode = (uint8_t)record->hook;
    uint32_t pid = td_etl_get32(record, TD_F_Pid), tid = td_etl_get32(record, TD_F_Tid);

    uint32_t thread = td_thread_find(builder, tid);
    if (opcode == START)
        thread = td_thread_start(builder, pid, tid, record->tid ? td_thread_find(builder, record->tid) : TD_NONE,
                                 record->time_ns);
    else if (thread == TD_NONE || td_builder_thread(builder, thread)->life.pid != pid)
        thread = td_thread_of(builder, pid, tid); /* otherwise a late rundown would revive a thread that is gone */
    if (opcode == STOP)
        td_thread_end(builder, thread, record->time_ns);
    name_thread(etl, record, thread);
}

void td_etl_decode_thread_name(struct td_etl *etl, const struct td_etl_record *record)
{
    name_thread(etl, record,
                td_thread_of(etl->builder, td_etl_get32(record, TD_F_Pid), td_etl_get32(record, TD_F_Tid)));
}

static void load_image(struct td_etl *etl, const struct td_etl_record *record, struct td_load *load)
{
    struct td_builder *builder = etl->builder;
    load->module.path = td_etl_text(etl, record, TD_F_Path);
    load->module.name = td_builder_text(builder, td_file_name(td_text_get(&etl->text)));
    load->module.in_kernel = load->process == TD_KERNEL_SPACE;
    td_space_load(builder, load);
    if (load->process == TD_KERNEL_SPACE)
        return;

    struct td_life *owner = &td_builder_process(builder, load->process)->life;
    if (!owner->path && strcasecmp(td_interner_get(&builder->strings, owner->process_name),
                                   td_interner_get(&builder->strings, load->module.name)) == 0)
        owner->path = load->module.path;
}

void td_etl_decode_image(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_builder *builder = etl->builder;
    uint8_t opcode = (uint8_t)record->hook;
    uint32_t pid = td_etl_has(record, TD_F_Pid) ? td_etl_get32(record, TD_F_Pid) : record->pid;
    struct td_load load = {.time_ns = opcode == IMAGE_LOAD ? record->time_ns : -1,
                           .base = td_etl_get(record, TD_F_Base),
                           .size = td_etl_get(record, TD_F_Size)};

    /* A driver that is loaded during the trace is logged under the process that loads it. */
    bool in_kernel = pid == 0 || td_etl_is_kernel_address(etl, load.base, record->pointer_size);
    load.process = in_kernel ? TD_KERNEL_SPACE : td_process_of(builder, pid);
    if (opcode == IMAGE_LOAD || td_space_image_at(builder, load.process, load.base) == TD_NONE)
        load_image(etl, record, &load);
    if (opcode == STOP)
        td_space_unload(builder, load.process, load.base, record->time_ns);
}
