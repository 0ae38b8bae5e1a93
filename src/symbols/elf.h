/* symbols/elf.h: function names from an ELF file, but only from the very file that was recorded. */
#ifndef TD_SYMBOLS_ELF_H
#define TD_SYMBOLS_ELF_H

#include "symbols/basis.h"
#include "symbols/symtab.h"

/* Fills `table`, by file offset. `symfs` is NULL for this machine's own files. `why_not` is set if a file is
 * found but refused. */
void td_elf_load(struct td_symtab *table, const struct td_trace *trace, const struct td_module *module,
                 const char *symfs, struct td_basis *basis, struct td_error *why_not);

/* Whether the ELF notes in `notes` give this build id, in hexadecimal. */
bool td_notes_have_build_id(struct td_cursor notes, const char *build_id);
/* Whether the trace says that it was recorded on a machine with this one's name and kernel release. */
bool td_recorded_here(const struct td_trace *trace);

#endif
