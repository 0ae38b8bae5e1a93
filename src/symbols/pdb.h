/* symbols/pdb.h: function names from a PDB file: its procedures, and else its public symbols. */
#ifndef TD_SYMBOLS_PDB_H
#define TD_SYMBOLS_PDB_H

#include "symbols/search.h"

/* For the module's GUID and age. */
td_check td_pdb_check;
/* Names the lookups, whose addresses count from the image's start. */
bool td_pdb_read(struct td_cursor file, const struct td_module *module, struct td_findings *findings,
                 struct td_error *err);

#endif
