#include "symbols/cfi.h"

#include <dwarf.h>

enum { MOST_OPERATIONS = 16, WORD = sizeof(uint64_t), FRAME_ADDRESS = TD_MOST_REGISTERS };

static const struct td_machine machines[] = {
    {"x86_64",
     7,
     6,
     16,
     1U << 3 | 1U << 6 | 0xfU << 12,
     UINT64_MAX,
     8,
     16,
     {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23}},
    {"aarch64", 31, 29, 30, 0x7ffU << 19, (UINT64_C(1) << 48) - 1, 32, 32, {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                                                            11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                                                            22, 23, 24, 25, 26, 27, 28, 29, 30, 31}},
};

/* An expression for a register, or for where it was saved. */
struct recipe {
    uint8_t target, count;
    bool is_value;
    struct operation {
        uint8_t code, source;
        uint64_t number;
    } operations[MOST_OPERATIONS];
};

struct td_rule {
    bool is_signal, is_root;
    size_t count;
    struct recipe recipes[]; /* the frame's address comes first */
};

const struct td_machine *td_machine_find(const char *name)
{
    for (size_t i = 0; i < TD_COUNT(machines); i++)
        if (strcmp(name, machines[i].name) == 0 || (strcmp(name, "arm64") == 0 && i == 1))
            return &machines[i];
    return NULL;
}

static struct operation operation_of(const Dwarf_Op *op)
{
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return (struct operation){DW_OP_bregx, (uint8_t)(op->atom - DW_OP_breg0), op->number};
    if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
        return (struct operation){op->number < TD_MOST_REGISTERS ? DW_OP_bregx : 0, (uint8_t)op->number,
                                  op->atom == DW_OP_bregx ? op->number2 : 0};
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return (struct operation){DW_OP_constu, 0, (uint64_t)op->atom - DW_OP_lit0};
    return (struct operation){op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts ? DW_OP_constu : op->atom, 0,
                              op->number};
}

/* One that is too long is left empty, and fails when it is used. */
static struct recipe recipe_of(uint8_t target, const Dwarf_Op *ops, size_t count)
{
    struct recipe recipe = {.target = target, .is_value = target == FRAME_ADDRESS};
    for (size_t i = 0; count <= MOST_OPERATIONS && i < count; i++) {
        recipe.is_value |= ops[i].atom == DW_OP_stack_value || ops[i].atom == DW_OP_regx;
        if (ops[i].atom != DW_OP_stack_value)
            recipe.operations[recipe.count++] = operation_of(&ops[i]);
    }
    return recipe;
}

struct td_rule *td_rule_at(const struct td_machine *machine, Dwarf_CFI *cfi, uint64_t address)
{
    struct recipe recipes[TD_MOST_REGISTERS + 1];
    struct td_rule head = {0};
    Dwarf_Frame *frame = NULL;
    Dwarf_Op *ops, room[3];
    size_t count;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return NULL;
    dwarf_frame_info(frame, NULL, NULL, &head.is_signal);
    bool has_address = dwarf_frame_cfa(frame, &ops, &count) == 0;
    recipes[head.count++] = recipe_of(FRAME_ADDRESS, ops, has_address ? count : 0);
    for (int i = 0; i < TD_MOST_REGISTERS; i++) {
        if (i == machine->stack_pointer || dwarf_frame_register(frame, i, room, &ops, &count) != 0)
            continue;
        head.is_root |= i == machine->return_address && !count && ops;
        if (count)
            recipes[head.count++] = recipe_of((uint8_t)i, ops, count);
    }
    free(frame);

    struct td_rule *rule = td_alloc(1, sizeof head + head.count * sizeof *recipes);
    *rule = head;
    memcpy(rule->recipes, recipes, head.count * sizeof *recipes);
    return rule;
}

static bool read_word(const struct td_state *state, uint64_t address, uint64_t *word)
{
    struct td_cursor at = td_cursor_at(state->stack, address - state->stack_address);
    *word = td_cursor_u64(&at);
    return !at.overrun;
}

static bool combine(uint8_t code, uint64_t *left, uint64_t right)
{
    switch (code) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left = right < 64 ? *left << right : 0;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

/* Compilers leave the rule in place when a register is popped, and its slot then lies below the dump. */
static bool is_restored(const struct recipe *recipe, const struct td_state *state, uint64_t slot, uint64_t *value)
{
    *value = state->registers[recipe->target];
    return state->is_interrupted && slot < state->stack_address && state->known >> recipe->target & 1;
}

static bool evaluate(const struct recipe *recipe, const struct td_state *state, uint64_t frame_address, uint64_t *value)
{
    uint64_t values[MOST_OPERATIONS];
    size_t count = 0;
    for (const struct operation *op = recipe->operations; op < recipe->operations + recipe->count; op++) {
        if (op->code == DW_OP_call_frame_cfa || op->code == DW_OP_constu)
            values[count++] = op->code == DW_OP_constu ? op->number : frame_address;
        else if (op->code == DW_OP_bregx && state->known >> op->source & 1)
            values[count++] = state->registers[op->source] + op->number;
        else if (op->code == DW_OP_plus_uconst && count)
            values[count - 1] += op->number;
        else if (count > 1 && combine(op->code, &values[count - 2], values[count - 1]))
            count--;
        else if (op->code != DW_OP_deref || !count || !read_word(state, values[count - 1], &values[count - 1]))
            return false;
    }
    *value = count ? values[count - 1] : 0;
    return count && (recipe->is_value || read_word(state, values[count - 1], value) ||
                     is_restored(recipe, state, values[count - 1], value));
}

static enum td_outcome follow_frame_pointer(const struct td_machine *machine, struct td_state *state)
{
    uint64_t *pointer = &state->registers[machine->frame_pointer], frame = *pointer;
    if (!(state->known >> machine->frame_pointer & 1) || frame % WORD ||
        frame < state->registers[machine->stack_pointer] || !read_word(state, frame + WORD, &state->pc) ||
        !read_word(state, frame, pointer))
        return TD_CUT_OFF;
    state->registers[machine->stack_pointer] = frame + WORD + WORD;
    state->known = 1U << machine->frame_pointer | 1U << machine->stack_pointer;
    state->pc &= machine->address_mask;
    state->is_interrupted = false;
    return TD_STEPPED;
}

enum td_outcome td_rule_apply(const struct td_machine *machine, const struct td_rule *rule, struct td_state *state)
{
    uint64_t values[TD_MOST_REGISTERS + 1], frame_address, last_pc = state->pc;
    uint32_t return_bit = 1U << machine->return_address;
    if (!rule)
        return follow_frame_pointer(machine, state);
    if (rule->is_root)
        return TD_AT_THE_ROOT;
    if (machine->return_address >= machine->register_count) { /* the column of the instruction pointer */
        state->registers[machine->return_address] = state->pc;
        state->known |= return_bit;
    }
    if (!evaluate(&rule->recipes[0], state, 0, &frame_address))
        return TD_CUT_OFF;

    uint32_t known = state->known &
                     (machine->kept |
                      (state->is_interrupted && machine->return_address < machine->register_count ? return_bit : 0)),
             restored = 0;
    for (size_t i = 1; i < rule->count; i++) {
        uint32_t bit = 1U << rule->recipes[i].target;
        if (evaluate(&rule->recipes[i], state, frame_address, &values[i]))
            restored |= bit;
        else
            known &= ~bit;
    }
    for (size_t i = 1; i < rule->count; i++)
        if (restored >> rule->recipes[i].target & 1)
            state->registers[rule->recipes[i].target] = values[i];
    uint64_t last_top = state->registers[machine->stack_pointer];
    state->registers[machine->stack_pointer] = frame_address;
    state->known = known | restored | 1U << machine->stack_pointer;
    state->pc = state->registers[machine->return_address] & machine->address_mask;
    state->is_interrupted = rule->is_signal;
    if (!(state->known & return_bit) ||
        (!rule->is_signal && (frame_address < last_top || (frame_address == last_top && state->pc == last_pc))))
        return TD_CUT_OFF;
    return state->pc ? TD_STEPPED : TD_AT_THE_ROOT;
}
