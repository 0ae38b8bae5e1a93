/* symbols/symtab.h: the functions of one file, by address. An address outside every function has no name. */
#ifndef TD_SYMBOLS_SYMTAB_H
#define TD_SYMBOLS_SYMTAB_H

#include "base/text.h"

struct td_symbol {
    uint64_t start, size; /* size 0 until sorted means: up to the next symbol */
    size_t name;          /* offset in `names` */
    int32_t rank;         /* the highest wins among aliases */
};

/* A zeroed table is empty. */
struct td_symtab {
    TD_VEC(struct td_symbol) symbols;
    struct td_text names;
};

void td_symtab_add(struct td_symtab *table, uint64_t start, uint64_t size, struct td_cursor name, int32_t rank);
/* Call once, after the last symbol is added. One that has no size reaches to the next, or to `end`,
 * unless it lies within another. */
void td_symtab_sort(struct td_symtab *table, uint64_t end);
/* NULL if none holds the address. */
const struct td_symbol *td_symtab_at(const struct td_symtab *table, uint64_t address);
/* The name, borrowed from the table, or NULL. O(log symbols). */
const char *td_symtab_find(const struct td_symtab *table, uint64_t address);
void td_symtab_fini(struct td_symtab *table);

#endif
