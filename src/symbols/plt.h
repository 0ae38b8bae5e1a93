/* symbols/plt.h: the stubs through which an ELF file calls other libraries, which have no symbols of their own. */
#ifndef TD_SYMBOLS_PLT_H
#define TD_SYMBOLS_PLT_H

#include "symbols/elf.h"

/* Adds each as "function@plt". */
void td_plt_add_symbols(struct td_symtab *table, Elf *elf);

#endif
