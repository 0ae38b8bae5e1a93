/* read/etl/lives.c: process, thread and image events.
 * Rundowns list what exists at the start or the end of a trace; their times are not those of a birth or an exit. */
#include "read/etl/reader.h"

#include <strings.h>

enum opcode { START = 1, STOP, RUNDOWN_AT_START, RUNDOWN_AT_END, IMAGE_LOAD = 0x0a };

enum { STILL_RUNNING = 259, SYSTEM_PID = 4 };

/* Two pointers and a SID; or, where there is no SID, four zero bytes. */
static void skip_owner(struct td_cursor *payload, size_t pointer_size)
{
    struct td_cursor sid = td_cursor_at(*payload, 2 * pointer_size);
    uint8_t revision = td_cursor_u8(&sid), parts = td_cursor_u8(&sid);
    uint64_t authority_start = td_cursor_uint(&sid, 5);
    td_cursor_skip(&sid, 1 + 4 * (size_t)parts);
    if (revision == 1 && parts < 16 && authority_start == 0 && !sid.overrun)
        *payload = sid;
    else
        td_cursor_skip(payload, 4);
}

bool td_etl_decode_process(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_builder *builder = etl->builder;
    struct td_cursor c = record->payload;
    uint8_t opcode = (uint8_t)record->hook;
    int64_t time_ns = td_etl_time(etl, record->ticks);

    td_cursor_skip(&c, record->pointer_size);
    uint32_t pid = td_cursor_u32(&c), parent_pid = td_cursor_u32(&c);
    td_cursor_skip(&c, 4);
    int32_t exit_status = (int32_t)td_cursor_u32(&c);
    td_cursor_skip(&c, (record->version >= 3 ? record->pointer_size : 0U) + (record->version >= 4 ? 4U : 0U));
    skip_owner(&c, record->pointer_size);
    if (c.overrun)
        return false;

    uint32_t process = opcode == START ? td_process_start(builder, pid, time_ns) : td_process_of(builder, pid);
    struct td_life *life = &td_builder_process(builder, process)->life;
    life->parent_pid = parent_pid;
    life->known |= pid == SYSTEM_PID ? TD_OF_KERNEL : 0;
    if (!life->process_name)
        life->process_name = td_intern_bytes(&builder->strings, c);
    td_cursor_text(&c);
    if (!life->command_line && record->version >= 2)
        life->command_line = td_etl_wide_text(etl, &c);
    if (opcode == STOP) {
        life->exit_status = exit_status == STILL_RUNNING ? TD_NULL : exit_status;
        td_process_end(builder, process, time_ns);
    }
    return true;
}

bool td_etl_decode_thread(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_builder *builder = etl->builder;
    struct td_cursor c = record->payload;
    uint8_t opcode = (uint8_t)record->hook;
    int64_t time_ns = td_etl_time(etl, record->ticks);
    uint32_t pid = td_cursor_u32(&c), tid = td_cursor_u32(&c);
    if (c.overrun)
        return false;

    uint32_t thread = td_thread_find(builder, tid);
    if (opcode == START)
        thread =
            td_thread_start(builder, pid, tid, record->tid ? td_thread_find(builder, record->tid) : TD_NONE, time_ns);
    else if (thread == TD_NONE || td_builder_thread(builder, thread)->life.pid != pid)
        thread = td_thread_of(builder, pid, tid); /* otherwise a late rundown would revive a thread that is gone */
    if (opcode == STOP)
        td_thread_end(builder, thread, time_ns);

    /* The name was added without a new version, so only the length tells whether it is there. */
    td_cursor_skip(&c, 7 * (size_t)record->pointer_size + 8);
    uint32_t name = record->version >= 3 ? td_etl_wide_text(etl, &c) : 0;
    if (name)
        td_builder_thread(builder, thread)->life.name = name;
    return true;
}

bool td_etl_decode_thread_name(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_cursor c = record->payload;
    uint32_t pid = td_cursor_u32(&c), tid = td_cursor_u32(&c);
    if (c.overrun)
        return false;
    uint32_t thread = td_thread_of(etl->builder, pid, tid), name = td_etl_wide_text(etl, &c);
    if (name)
        td_builder_thread(etl->builder, thread)->life.name = name;
    return true;
}

static void load_image(struct td_etl *etl, struct td_load *load, struct td_cursor path)
{
    struct td_builder *builder = etl->builder;
    load->module.path = td_etl_wide_text(etl, &path);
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

bool td_etl_decode_image(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_builder *builder = etl->builder;
    struct td_cursor c = record->payload;
    uint8_t opcode = (uint8_t)record->hook;
    int64_t time_ns = td_etl_time(etl, record->ticks);
    struct td_load load = {.time_ns = opcode == IMAGE_LOAD ? time_ns : -1};

    load.base = td_cursor_word(&c, record->pointer_size);
    load.size = td_cursor_word(&c, record->version ? record->pointer_size : 4);
    uint32_t pid = record->version ? td_cursor_u32(&c) : record->pid;
    if (record->version >= 2)
        td_cursor_skip(&c, 12 + (size_t)record->pointer_size + 16);
    if (c.overrun)
        return false;

    /* A driver that is loaded during the trace is logged under the process that loads it. */
    bool in_kernel = pid == 0 || td_etl_is_kernel_address(etl, load.base, record->pointer_size);
    load.process = in_kernel ? TD_KERNEL_SPACE : td_process_of(builder, pid);
    if (opcode == IMAGE_LOAD || td_space_image_at(builder, load.process, load.base) == TD_NONE)
        load_image(etl, &load, c);
    if (opcode == STOP)
        td_space_unload(builder, load.process, load.base, time_ns);
    return true;
}
