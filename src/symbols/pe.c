/* symbols/pe.c: the names of a Windows image, from its PDB or from the Breakpad file that was made of that. */
#include "symbols/lists.h"
#include "symbols/pdb.h"
#include "symbols/stores.h"

void td_search_pe(const struct td_search *search)
{
    const char *name = td_search_text(search, search->module->debug_name),
               *id = td_search_text(search, search->module->build_id);
    struct td_findings *findings = search->findings;
    struct td_wanted wanted = {.check = td_pdb_check};
    struct td_error why_not;
    if (!*id || !td_is_safe_name(name)) {
        td_search_note(search, "the trace",
                       *id ? "the name that it gives the PDB is not that of a file"
                           : "it does not identify this module's PDB; xperf -merge adds that");
        return;
    }
    if (td_search_stores(search, &wanted, (struct td_store_key){name, id, name})) {
        if (td_pdb_read(td_mapping_cursor(&wanted.file), search->module, findings, &why_not))
            td_search_add_source(search, wanted.place);
        else
            td_search_note(search, wanted.place, why_not.message);
    } else {
        td_search_breakpad(search, name, id);
    }
    td_wanted_fini(&wanted);
}
