#include "tui/outline.h"

static struct td_branch *branch_under(struct td_line line)
{
    uint32_t index = td_map_get(&line.branch->opened_at, line.position);
    return index == TD_NONE ? NULL : line.branch->opened.items[index];
}

bool td_line_is_open(struct td_line line)
{
    return branch_under(line) != NULL;
}

uint64_t td_line_position(const struct td_app *app, struct td_line line)
{
    (void)app;
    return line.position;
}

bool td_line_stays_shut(const struct td_app *app, struct td_line line)
{
    (void)app, (void)line;
    return false;
}

static void free_branch(struct td_branch *first)
{
    TD_VEC(struct td_branch *) pending = {0};
    td_vec_push(&pending, first);
    while (pending.count) {
        struct td_branch *branch = pending.items[--pending.count];
        if (!branch)
            continue;
        for (size_t i = 0; i < branch->opened.count; i++)
            td_vec_push(&pending, branch->opened.items[i]);
        td_vec_free(&branch->opened);
        td_map_fini(&branch->opened_at);
        td_result_fini(&branch->result);
        free(branch->place);
        free(branch);
    }
    td_vec_free(&pending);
}

void td_outline_clear(struct td_outline *outline)
{
    free_branch(outline->top);
    outline->top = NULL;
    outline->cursor = (struct td_line){0};
}

static uint64_t hash_of(const struct td_outline *outline, struct td_line line)
{
    return td_hash_add(line.branch->hash, outline->source->key(outline->app, line));
}

/* Returns NULL on failure. `line` has no branch for the top. */
static struct td_branch *open_branch(struct td_outline *outline, struct td_line line, struct td_error *err)
{
    struct td_branch *branch = td_alloc(1, sizeof *branch);
    if (line.branch)
        *branch =
            (struct td_branch){line.branch, line.position, line.branch->depth + 1, .hash = hash_of(outline, line)};
    if (!outline->source->open(outline->app, branch, err)) {
        free_branch(branch);
        return NULL;
    }
    if (line.branch) {
        *td_map_at(&line.branch->opened_at, line.position) = (uint32_t)line.branch->opened.count;
        td_vec_push(&line.branch->opened, branch);
    }
    return branch;
}

static bool reopen(struct td_outline *outline, const struct td_map *wanted, struct td_error *err)
{
    TD_VEC(struct td_branch *) pending = {0};
    bool ok = true;
    td_vec_push(&pending, outline->top);
    while (ok && pending.count && wanted->count) {
        struct td_branch *branch = pending.items[--pending.count];
        for (size_t i = 0; ok && i < branch->count && !branch->result.listing; i++) {
            const struct td_line line = {branch, i};
            if (td_map_get(wanted, hash_of(outline, line)) == TD_NONE || !outline->source->can_open(outline->app, line))
                continue;
            td_vec_push(&pending, open_branch(outline, line, err));
            ok = td_vec_last(&pending) != NULL;
        }
    }
    td_vec_free(&pending);
    return ok;
}

/* Follows the saved keys for as long as they lead somewhere. */
static void restore_cursor(struct td_outline *outline)
{
    const td_keys *keys = &outline->state->cursor;
    struct td_branch *branch = outline->top;
    outline->cursor = (struct td_line){branch->count ? branch : NULL, 0};
    for (size_t depth = 0; branch && depth < keys->count; depth++) {
        struct td_line line = {branch, 0};
        if (branch->result.listing) /* its keys are its rows */
            line.position = td_listing_find(branch->result.listing, (uint32_t)keys->items[depth]);
        while (line.position < branch->count && outline->source->key(outline->app, line) != keys->items[depth])
            line.position++;
        if (line.position == branch->count)
            return;
        outline->cursor = line;
        branch = branch_under(line);
    }
}

bool td_outline_build(struct td_outline *outline, struct td_error *err)
{
    struct td_map wanted = {0};
    td_outline_clear(outline);
    for (size_t i = 0; i < outline->state->open.count; i++)
        *td_map_at(&wanted, outline->state->open.items[i]) = 0;
    outline->top = open_branch(outline, (struct td_line){0}, err);
    bool ok = outline->top && reopen(outline, &wanted, err);
    td_map_fini(&wanted);
    if (ok)
        restore_cursor(outline);
    else
        td_outline_clear(outline);
    return ok;
}

void td_outline_reveal(void *state, const td_keys *path)
{
    uint64_t hash = 0;
    for (size_t i = 0; i + 1 < path->count; i++) {
        hash = td_hash_add(hash, path->items[i]);
        td_vec_push(&((struct td_outline_state *)state)->open, hash);
    }
}

static struct td_line parent_of(struct td_line line)
{
    return (struct td_line){line.branch->parent, line.branch->position};
}

static void set_cursor(struct td_outline *outline, struct td_line line)
{
    td_keys *keys = &outline->state->cursor;
    outline->cursor = line;
    td_vec_reserve(keys, line.branch->depth + 1);
    keys->count = line.branch->depth + 1;
    for (; line.branch; line = parent_of(line))
        keys->items[line.branch->depth] = outline->source->key(outline->app, line);
}

static struct td_line last_under(struct td_line line)
{
    for (struct td_branch *branch; (branch = branch_under(line)) != NULL && branch->count;)
        line = (struct td_line){branch, branch->count - 1};
    return line;
}

/* No line, past either end. */
static struct td_line neighbour(struct td_line line, bool forwards)
{
    if (!forwards)
        return line.position ? last_under((struct td_line){line.branch, line.position - 1}) : parent_of(line);
    struct td_branch *children = branch_under(line);
    if (children && children->count)
        return (struct td_line){children, 0};
    while (line.branch && line.position + 1 == line.branch->count)
        line = parent_of(line);
    line.position++;
    return line;
}

static struct td_line end_line(const struct td_outline *outline, bool last)
{
    return last ? last_under((struct td_line){outline->top, outline->top->count - 1})
                : (struct td_line){outline->top, 0};
}

void td_outline_move(struct td_outline *outline, ptrdiff_t lines)
{
    struct td_line line = outline->cursor;
    if (!line.branch)
        return;
    if (lines == PTRDIFF_MAX || lines == -PTRDIFF_MAX) {
        line = end_line(outline, lines > 0);
        outline->state->cursor_row = lines > 0 ? INT16_MAX : 0;
        lines = 0;
    }
    for (int step = lines > 0 ? 1 : -1; lines && neighbour(line, step > 0).branch; lines -= step) {
        line = neighbour(line, step > 0);
        outline->state->cursor_row += step;
    }
    set_cursor(outline, line);
}

bool td_outline_descend(struct td_outline *outline, bool *moved, struct td_error *err)
{
    const struct td_line line = outline->cursor;
    *moved = false;
    if (!line.branch || !outline->source->can_open(outline->app, line))
        return true;
    if (!td_line_is_open(line)) {
        if (!open_branch(outline, line, err))
            return false;
        td_vec_push(&outline->state->open, hash_of(outline, line));
    }
    *moved = branch_under(line)->count > 0;
    td_outline_move(outline, *moved);
    return true;
}

void td_outline_fold(struct td_outline *outline)
{
    struct td_line line = outline->cursor;
    if (!line.branch || (!td_line_is_open(line) && !line.branch->parent))
        return;
    if (!td_line_is_open(line)) {
        outline->state->cursor_row -= (int)TD_MIN(line.position + 1, (size_t)INT16_MAX);
        line = parent_of(line);
    }
    td_keys *open = &outline->state->open;
    for (size_t i = open->count; i--;)
        if (open->items[i] == branch_under(line)->hash)
            open->items[i] = open->items[--open->count];

    uint32_t *index = td_map_at(&line.branch->opened_at, line.position);
    free_branch(line.branch->opened.items[*index]);
    line.branch->opened.items[*index] = NULL;
    *index = TD_NONE;
    set_cursor(outline, line);
}

bool td_outline_find(struct td_outline *outline, struct td_regex *regex, bool forwards, bool skip)
{
    enum { MOST_LINES = 200000 }; /* beyond that, a filter is the tool */
    struct td_line line = outline->cursor;
    struct td_text text = {0};
    bool found = false;

    for (int step = 0; line.branch && !found && step < MOST_LINES; step++) {
        if (step || skip) {
            line = neighbour(line, forwards);
            line = line.branch ? line : end_line(outline, !forwards);
        }
        td_text_truncate(&text, 0);
        outline->source->add_text(outline->app, line, &text);
        found = td_regex_matches(regex, 0, td_text_get(&text));
        if (found) {
            outline->state->cursor_row += (forwards ? 1 : -1) * TD_MIN(step + skip, INT16_MAX);
            set_cursor(outline, line);
        }
        if ((step || skip) && td_line_same(line, outline->cursor))
            break;
    }
    td_text_fini(&text);
    return found;
}

size_t td_outline_window(struct td_outline *outline, int height, struct td_line *lines)
{
    enum { MARGIN = 2 };
    struct td_line first = outline->cursor, line = first;
    int below = 0, above = 0;
    size_t count = 0;
    if (!first.branch || height <= 0)
        return 0;

    while (below < height && (line = neighbour(line, true)).branch)
        below++;
    int lowest = height - 1 - TD_MIN(below, height > 2 * MARGIN ? MARGIN : 0);
    int wanted = TD_CLAMP(outline->state->cursor_row, TD_MAX(height - 1 - below, TD_MIN(MARGIN, lowest)), lowest);
    for (; above < wanted && (line = neighbour(first, false)).branch; above++)
        first = line;
    outline->state->cursor_row = above;
    for (line = first; line.branch && count < (size_t)height; line = neighbour(line, true))
        lines[count++] = line;
    return count;
}
