/* analysis/kept_hangs.c: the hangs of a whole trace are kept in a memo, so that reopening it needs no names and no
 * scan. */
#include "analysis/hangs.h"

enum part { HANGS = TD_BASIS_PARTS, UNEXPLAINED, SUMMARIES, PART_COUNT };

static bool recall(struct td_hangs *hangs, struct td_source *source, struct td_memo_name name)
{
    struct td_cursor parts[PART_COUNT];
    struct td_index memo;
    if (!td_basis_open_memo(&source->basis, &memo, name, parts, PART_COUNT))
        return false;

    size_t count = parts[HANGS].left / sizeof *hangs->all.items;
    *hangs = (struct td_hangs){.all = {td_duplicate(parts[HANGS].pos, count, sizeof *hangs->all.items), count, count}};
    memcpy(&hangs->unexplained, parts[UNEXPLAINED].pos, sizeof hangs->unexplained);
    for (size_t i = 0; i < count; i++)
        hangs->all.items[i].summary = td_label(source, (const char *)td_cursor_text(&parts[SUMMARIES]).pos);
    td_index_close(&memo);
    return true;
}

static void keep(const struct td_hangs *hangs, const struct td_source *source, struct td_memo_name name)
{
    struct td_text summaries = {0};
    for (size_t i = 0; i < hangs->all.count; i++) {
        const char *summary = td_value_string(source, TD_UNIT_LABEL, hangs->all.items[i].summary);
        td_text_append(&summaries, summary, strlen(summary) + 1);
    }
    struct td_cursor parts[PART_COUNT] = {
        [HANGS] = TD_MEMO_PART(hangs->all.items, hangs->all.count),
        [UNEXPLAINED] = TD_MEMO_PART(&hangs->unexplained, 1),
        [SUMMARIES] = TD_MEMO_PART(summaries.bytes, summaries.length),
    };
    td_basis_write_memo(&source->basis, name, parts, PART_COUNT);
    td_text_fini(&summaries);
}

bool td_hangs_of_trace(struct td_hangs *hangs, struct td_source *source, struct td_clues *clues, struct td_error *err)
{
    const struct td_memo_name name = td_basis_memo(&source->trace, &source->symbol_options, ".hangs");
    *hangs = (struct td_hangs){0};
    if (recall(hangs, source, name))
        return true;
    if (!td_clues_need(clues, source, err) || !td_hangs_find(hangs, clues, TD_NONE, NULL, err))
        return false;
    if (!source->job)
        keep(hangs, source, name);
    return true;
}
