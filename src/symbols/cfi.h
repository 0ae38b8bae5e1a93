/* symbols/cfi.h: one step of unwinding a stack, by the call frame information that libdw reads. */
#ifndef TD_SYMBOLS_CFI_H
#define TD_SYMBOLS_CFI_H

#include "base/cursor.h"
#include "base/memory.h"

#include <elfutils/libdw.h>

enum { TD_MOST_REGISTERS = 32 };

/* Registers have DWARF's numbers. */
struct td_machine {
    const char *name; /* as uname gives it */
    uint8_t stack_pointer, frame_pointer, return_address;
    uint32_t kept;         /* a bit for each register that a caller may count on */
    uint64_t address_mask; /* takes the signature off a return address */
    uint8_t pc_in_dump, register_count, in_dump[TD_MOST_REGISTERS]; /* perf's numbers */
};

/* NULL if its stacks cannot be unwound. */
const struct td_machine *td_machine_find(const char *name);

struct td_state {
    uint64_t registers[TD_MOST_REGISTERS], pc;
    uint32_t known;
    uint64_t stack_address;
    struct td_cursor stack;
    bool is_interrupted; /* `pc` is the next instruction, and not the one after a call */
};

enum td_outcome { TD_STEPPED, TD_AT_THE_ROOT, TD_CUT_OFF };

/* How to get to the caller from one address. NULL if `cfi` does not cover it. free() releases it; it needs `cfi`. */
struct td_rule *td_rule_at(const struct td_machine *machine, Dwarf_CFI *cfi, uint64_t address);
/* Moves `state` to the caller. With no rule, it goes by the frame pointer. Safe from any thread. */
enum td_outcome td_rule_apply(const struct td_machine *machine, const struct td_rule *rule, struct td_state *state);

#endif
