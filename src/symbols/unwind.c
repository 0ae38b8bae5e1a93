#include "symbols/unwind.h"

#include "symbols/cfi.h"
#include "symbols/elf.h"

enum { MOST_FRAMES = 4096, MOST_SPOTS = 1 << 18 };

/* An address in one address space. */
struct td_spot {
    uint64_t offset;
    uint32_t module;
    bool has_file;
    const struct td_rule *rule;
};

struct tables {
    struct td_binary binary;
    uint64_t bias;
    bool is_usable, has_debug_tables;
    Dwarf_CFI *cfi;
    Dwarf *dwarf;
    struct td_map rule_ids; /* by offset */
};

struct td_unwinder {
    struct td_search search;
    const struct td_trace *trace;
    const struct td_machine *machine;
    struct td_cursor file;
    struct td_basis *basis;
    pthread_mutex_t lock;   /* of what follows, and of the search */
    struct tables **tables; /* by module */
    TD_VEC(struct td_rule *) rules;
};

struct td_unwinder *td_unwinder_new(struct td_library *library, struct td_cursor file, struct td_basis *basis,
                                    const struct td_progress *progress)
{
    const struct td_trace *trace = library->trace;
    struct td_unwinder *unwinder = td_alloc(1, sizeof *unwinder);
    *unwinder = (struct td_unwinder){{library, NULL, td_findings_new(), progress, library->options.downloads},
                                     trace,
                                     td_machine_find(td_trace_text(trace, trace->facts.architecture)),
                                     file,
                                     basis,
                                     PTHREAD_MUTEX_INITIALIZER,
                                     .tables = td_alloc(trace->module_count, sizeof(struct tables *))};
    return unwinder;
}

void td_unwinder_free(struct td_unwinder *unwinder)
{
    for (size_t i = 0; i < unwinder->trace->module_count; i++) {
        struct tables *tables = unwinder->tables[i];
        if (!tables)
            continue;
        dwarf_cfi_end(tables->cfi);
        dwarf_end(tables->dwarf);
        td_binary_fini(&tables->binary);
        td_map_fini(&tables->rule_ids);
        free(tables);
    }
    for (size_t i = 0; i < unwinder->rules.count; i++)
        free(unwinder->rules.items[i]);
    td_basis_merge(unwinder->basis, &unwinder->search.findings->basis);
    td_findings_free(unwinder->search.findings);
    td_vec_free(&unwinder->rules);
    free((void *)unwinder->tables);
    free(unwinder);
}

static struct tables *open_tables(const struct td_search *search)
{
    struct tables *tables = td_alloc(1, sizeof *tables);
    tables->is_usable = search->module->kind == TD_MODULE_ELF &&
                        td_binary_find_program(search, &tables->binary, true) &&
                        td_binary_bias(&tables->binary, search->module, &tables->bias);
    tables->cfi = tables->is_usable ? dwarf_getcfi_elf(tables->binary.program.elf) : NULL;
    return tables;
}

/* Code that was built without unwind tables may have them in its debug information. */
static Dwarf_CFI *debug_tables(const struct td_search *search, struct tables *tables)
{
    if (!tables->has_debug_tables) {
        Elf *elf = tables->binary.program.elf;
        if (!td_elf_section(elf, ".debug_frame") && td_binary_find_debug(search, &tables->binary))
            elf = tables->binary.debug.elf;
        tables->dwarf = td_elf_section(elf, ".debug_frame") ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
        tables->has_debug_tables = true;
    }
    return dwarf_getcfi(tables->dwarf);
}

static void find_rule(struct td_unwinder *unwinder, struct td_spot *spot)
{
    pthread_mutex_lock(&unwinder->lock);
    unwinder->search.module = &unwinder->trace->modules[spot->module];
    struct tables *tables = unwinder->tables[spot->module] =
        unwinder->tables[spot->module] ? unwinder->tables[spot->module] : open_tables(&unwinder->search);
    uint32_t *id = tables->is_usable ? td_map_at(&tables->rule_ids, spot->offset) : NULL;
    if (id && *id == TD_NONE) {
        struct td_rule *rule = td_rule_at(unwinder->machine, tables->cfi, spot->offset + tables->bias);
        *id = (uint32_t)unwinder->rules.count;
        td_vec_push(&unwinder->rules, rule ? rule
                                           : td_rule_at(unwinder->machine, debug_tables(&unwinder->search, tables),
                                                        spot->offset + tables->bias));
    }
    spot->rule = id ? unwinder->rules.items[*id] : NULL;
    spot->has_file = id != NULL;
    pthread_mutex_unlock(&unwinder->lock);
}

static struct td_spot locate(const struct td_trace *trace, uint32_t newest, uint64_t address)
{
    for (size_t limit = trace->mapped_count, i = newest; i < limit; limit = i, i = trace->mapped[i].previous) {
        const struct td_mapped *mapped = &trace->mapped[i];
        if (address - mapped->base < mapped->size && mapped->module < trace->module_count)
            return (struct td_spot){address - mapped->base + mapped->offset, .module = mapped->module};
    }
    return (struct td_spot){.offset = address};
}

static struct td_spot spot_at(struct td_unwinder *unwinder, struct td_unwinding *unwinding, uint32_t space,
                              uint64_t address)
{
    uint32_t *id = td_map_at(&unwinding->spot_ids, td_hash_add(space, address));
    if (*id == TD_NONE) {
        struct td_spot spot = locate(unwinder->trace, space, address);
        if (spot.module)
            find_rule(unwinder, &spot);
        *id = (uint32_t)unwinding->spots.count;
        td_vec_push(&unwinding->spots, spot);
    }
    return unwinding->spots.items[*id];
}

static bool read_register(const struct td_unwinder *unwinder, const struct td_dump *dump, unsigned number,
                          uint64_t *value)
{
    uint64_t bit = UINT64_C(1) << number;
    struct td_cursor at = td_cursor_at(
        unwinder->file,
        dump->registers_at + sizeof *value * (uint64_t)__builtin_popcountll(dump->register_mask & (bit - 1)));
    *value = td_cursor_u64(&at);
    return dump->register_mask & bit && !at.overrun;
}

static bool start_state(const struct td_unwinder *unwinder, const struct td_dump *dump, struct td_state *state)
{
    const struct td_machine *machine = unwinder->machine;
    struct td_cursor stack = td_cursor_at(unwinder->file, dump->stack_at);
    *state = (struct td_state){.stack = td_cursor_split(&stack, dump->stack_size), .is_interrupted = true};
    for (unsigned i = 0; machine && i < machine->register_count; i++)
        state->known |= (uint32_t)read_register(unwinder, dump, machine->in_dump[i], &state->registers[i]) << i;
    state->stack_address = machine ? state->registers[machine->stack_pointer] : 0;
    return machine && read_register(unwinder, dump, machine->pc_in_dump, &state->pc);
}

void td_unwind(struct td_unwinder *unwinder, const struct td_dump *dump, struct td_unwinding *unwinding)
{
    struct td_state state;
    enum td_outcome outcome = start_state(unwinder, dump, &state) ? TD_STEPPED : TD_CUT_OFF;
    if (unwinding->spots.count > MOST_SPOTS) {
        td_map_fini(&unwinding->spot_ids);
        unwinding->spots.count = 0;
    }
    if (outcome == TD_STEPPED && !state.pc) /* a kernel's worker that has never run in the program */
        return;
    for (size_t depth = 0; outcome == TD_STEPPED && depth < MOST_FRAMES; depth++) {
        uint64_t back = !state.is_interrupted;
        const struct td_spot spot = spot_at(unwinder, unwinding, dump->mapped, state.pc - back);
        if (depth && !spot.module)
            break;
        td_vec_push(&unwinding->frames, (struct td_unwound){state.pc, {spot.offset + back, spot.module, depth > 0}});
        /* A program's entry point may have no rule, but it clears the frame pointer. */
        bool is_entry = !spot.rule && spot.has_file && depth && state.known >> unwinder->machine->frame_pointer & 1 &&
                        !state.registers[unwinder->machine->frame_pointer];
        outcome = is_entry ? TD_AT_THE_ROOT : td_rule_apply(unwinder->machine, spot.rule, &state);
    }
    if (outcome != TD_AT_THE_ROOT)
        td_vec_push(&unwinding->frames, (struct td_unwound){TD_CUT_OFF_ADDRESS, {TD_CUT_OFF_ADDRESS, 0, true}});
}

void td_unwinding_fini(struct td_unwinding *unwinding)
{
    td_vec_free(&unwinding->frames);
    td_vec_free(&unwinding->spots);
    td_map_fini(&unwinding->spot_ids);
}
