/* symbols/elf.h: finds a module's ELF file and its debug file, but only those of the very build that was recorded. */
#ifndef TD_SYMBOLS_ELF_H
#define TD_SYMBOLS_ELF_H

#include "symbols/search.h"

#include <gelf.h>

struct td_elf {
    struct td_wanted found;
    Elf *elf; /* NULL if it was not found */
};

/* It starts zeroed. */
struct td_binary {
    struct td_elf program, debug;
    struct td_text build_id; /* in hexadecimal */
    char *root;              /* under which the program was found by its own path */
};

/* Each returns whether the file was found. The program is downloaded only if `is_needed`. */
bool td_binary_find_program(const struct td_search *search, struct td_binary *binary, bool is_needed);
bool td_binary_find_debug(const struct td_search *search, struct td_binary *binary);
/* What turns the module's offsets into the files' addresses. */
bool td_binary_bias(const struct td_binary *binary, const struct td_module *module, uint64_t *bias);
void td_binary_fini(struct td_binary *binary);

/* The debug information that a debug file shares with others, by the path and the id that it gives. */
bool td_binary_find_shared(const struct td_search *search, const struct td_binary *binary, const char *path,
                           struct td_cursor id, struct td_elf *shared);
void td_elf_fini(struct td_elf *file);
/* NULL unless it is there, with its contents. */
Elf_Scn *td_elf_section(Elf *elf, const char *name);
/* Whether `found` is the build id that the trace gives as `recorded`. */
bool td_is_recorded_id(struct td_cursor found, const char *recorded);

#endif
