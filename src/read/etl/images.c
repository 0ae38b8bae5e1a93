/* read/etl/images.c: where code lies: images with the identities of their PDBs, and the methods of .NET. */
#include "read/etl/reader.h"

#include <ctype.h>
#include <strings.h>

enum { IMAGE_UNLOAD = 2, IMAGE_LOAD = 0x0a, METHOD_LOAD = TD_ETL_RUNTIME << 8 | 0x8f, METHOD_UNLOAD };

static struct td_etl_image_note *note_of(struct td_etl *etl, const struct td_etl_record *record)
{
    uint32_t *id =
        td_map_at(&etl->image_note_ids, td_hash_add(td_etl_get32(record, TD_F_Pid), td_etl_get(record, TD_F_Base)));
    if (*id == TD_NONE) {
        *id = (uint32_t)etl->image_notes.count;
        td_vec_push(&etl->image_notes, (struct td_etl_image_note){.pdb_ns = -1, .image_ns = -1});
    }
    return &etl->image_notes.items[*id];
}

/* It comes just before its image; or just after, if the two are in different files. */
void td_etl_decode_pdb(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_etl_image_note *note = note_of(etl, record);
    struct td_text id = {0};
    td_etl_text(etl, record, TD_F_Signature);
    for (const char *digit = td_text_get(&etl->text); *digit; digit++)
        td_text_append(&id, &(char){(char)toupper((unsigned char)*digit)}, *digit != '-');
    td_text_printf(&id, "%X", td_etl_get32(record, TD_F_Age));
    td_etl_text(etl, record, TD_F_PdbName);
    note->debug_name = td_builder_text(etl->builder, td_file_name(td_text_get(&etl->text)));
    note->build_id = td_builder_text(etl->builder, id.bytes);
    note->pdb_ns = record->time_ns;
    if (note->image_ns == record->time_ns && note->image != TD_NONE)
        td_space_identify(etl->builder, note->image, note->build_id, note->debug_name);
    td_text_fini(&id);
}

static void load_image(struct td_etl *etl, const struct td_etl_record *record, struct td_load *load)
{
    struct td_builder *builder = etl->builder;
    load->module.path = td_etl_text(etl, record, TD_F_Path);
    load->module.name = td_builder_text(builder, td_file_name(td_text_get(&etl->text)));
    load->module.kind = TD_MODULE_PE;
    load->module.size = load->size;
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
    struct td_etl_image_note *note = note_of(etl, record);
    if (note->pdb_ns == record->time_ns) {
        load.module.build_id = note->build_id;
        load.module.debug_name = note->debug_name;
    }
    if (opcode == IMAGE_LOAD || td_space_image_at(builder, load.process, load.base) == TD_NONE)
        load_image(etl, record, &load);
    note->image = td_space_image_at(builder, load.process, load.base);
    note->image_ns = record->time_ns;
    if (note->image != TD_NONE)
        td_space_identify(builder, note->image, load.module.build_id, load.module.debug_name);
    if (opcode == IMAGE_UNLOAD)
        td_space_unload(builder, load.process, load.base, record->time_ns);
}

/* The runtime runs a method before it logs it, when that is compiled on another thread. */
void td_etl_decode_method(struct td_etl *etl, const struct td_etl_record *record)
{
    enum { LEAD_NS = TD_MS };
    struct td_builder *builder = etl->builder;
    uint32_t type = td_etl_text(etl, record, TD_F_MethodNamespace), own = td_etl_text(etl, record, TD_F_MethodName);
    char *name = td_format("%s.%s", td_interner_get(&builder->strings, type), td_interner_get(&builder->strings, own));
    td_etl_site(etl, record);
    const struct td_method method = {td_etl_get(record, TD_F_MethodStartAddress),
                                     td_etl_get(record, TD_F_MethodSize),
                                     td_etl_get(record, TD_F_ModuleID),
                                     {record->hook == METHOD_LOAD ? record->time_ns - LEAD_NS : 0, TD_TIME_MAX},
                                     td_process_of(builder, record->pid),
                                     td_builder_text(builder, name)};
    if (record->hook == METHOD_UNLOAD)
        td_method_end(builder, method, record->time_ns);
    else
        td_method_add(builder, method);
    free(name);
}

void td_etl_decode_managed_module(struct td_etl *etl, const struct td_etl_record *record)
{
    td_etl_site(etl, record);
    td_etl_text(etl, record, TD_F_ModuleILPath);
    td_method_name_owner(etl->builder, td_process_of(etl->builder, record->pid), td_etl_get(record, TD_F_ModuleID),
                         td_builder_text(etl->builder, td_file_name(td_text_get(&etl->text))));
}
