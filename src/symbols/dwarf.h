/* symbols/dwarf.h: inlined functions and source lines. Only the units that hold a lookup are read. */
#ifndef TD_SYMBOLS_DWARF_H
#define TD_SYMBOLS_DWARF_H

#include "symbols/elf.h"

void td_dwarf_read(const struct td_search *search, const struct td_binary *binary);

#endif
