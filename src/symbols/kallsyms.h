/* symbols/kallsyms.h: the kernel's function names, but only from the kernel and the boot that were recorded. */
#ifndef TD_SYMBOLS_KALLSYMS_H
#define TD_SYMBOLS_KALLSYMS_H

#include "symbols/basis.h"
#include "symbols/symtab.h"

/* Fills `table`, by address. `path` is NULL for this machine's own symbols. `why_not` is set if a file that the user
 * named is refused. */
void td_kallsyms_load(struct td_symtab *table, const struct td_trace *trace, const char *path, struct td_basis *basis,
                      struct td_error *why_not);

#endif
