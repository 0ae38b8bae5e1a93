#include "tui/stack_box.h"

/* What is left out first when a stack is too long. */
enum worth { NO_NAME, PLUMBING, REPEAT, KERNEL_PATH, KEPT };

static enum worth worth_of(const struct td_app *app, const td_ids *frames, size_t i, bool *has_kernel_frame)
{
    const struct td_named_frame *all = app->source->names.frames, *frame = &all[frames->items[i]];
    if (!frame->module)
        return NO_NAME;
    if (app->clues.of_frame[frames->items[i]] & TD_CLUE_PLUMBING)
        return PLUMBING;
    if (!frame->has_symbol && i && all[frames->items[i - 1]].module == frame->module)
        return REPEAT;
    bool is_later_kernel_frame = frame->in_kernel && frame->has_symbol && *has_kernel_frame;
    *has_kernel_frame |= frame->in_kernel;
    return is_later_kernel_frame ? KERNEL_PATH : KEPT;
}

/* Drops the frames of least worth, the outermost first, until `rows` are left. */
static void shorten(const struct td_app *app, td_ids *frames, size_t rows)
{
    uint8_t *worths = td_alloc(frames->count, sizeof *worths);
    size_t left = frames->count, kept = 0;
    bool has_kernel_frame = false;
    for (size_t i = 0; i < frames->count; i++)
        worths[i] = (uint8_t)worth_of(app, frames, i, &has_kernel_frame);
    for (unsigned worth = NO_NAME; worth <= KEPT; worth++) {
        for (size_t i = frames->count; i-- && left > rows;) {
            left -= worths[i] == worth;
            frames->items[i] = worths[i] == worth ? 0 : frames->items[i];
        }
    }
    for (size_t i = 0; i < frames->count; i++)
        if (frames->items[i])
            frames->items[kept++] = frames->items[i];
    frames->count = kept;
    free(worths);
}

static void draw_title(const struct td_app *app, struct td_pen pen, struct td_text *title, size_t hidden)
{
    const char *rule = td_glyph(app, "─", "-");
    char *note = hidden ? td_format(" +%zu ", hidden) : td_format("%s", "");
    int end_x = pen.end_x - (int)strlen(note) - 1;

    td_pen_put(&pen, TD_ROLE_FAINT, rule);
    td_pen_put(&pen, TD_ROLE_TEXT, " ");
    td_put_cell(app, &pen, TD_ROLE_TITLE, title,
                TD_CLAMP(end_x - pen.x, 0, (int)td_string_width(td_text_get(title)) + 1));
    while (pen.x < end_x)
        td_pen_put(&pen, TD_ROLE_FAINT, rule);
    td_pen_put(&pen, TD_ROLE_FAINT, note);
    free(note);
}

void td_stack_box_draw(const struct td_app *app, struct td_box box, struct td_text *title, uint32_t stack,
                       const char *lack)
{
    const struct td_names *names = &app->source->names;
    struct td_text text = {0};
    td_ids frames = {0};
    if (box.height < 2)
        return;

    td_node_path(names->nodes, stack, &frames);
    size_t depth = frames.count;
    shorten(app, &frames, (size_t)box.height - 1);
    draw_title(app, td_pen_at(box, 0), title, depth - frames.count);
    for (size_t i = 0; i < frames.count; i++) {
        const struct td_named_frame *frame = &names->frames[frames.items[i]];
        struct td_pen pen = td_pen_at(box, (int)i + 1);
        td_pen_put(&pen, TD_ROLE_TEXT, "  ");
        td_text_add_clean(&text, td_names_text(names, frame->text));
        td_put_name(app, &pen, frame->in_kernel ? TD_ROLE_KERNEL : TD_ROLE_TEXT, &text, box.width - 3);
    }
    if (!depth) {
        td_text_printf(&text, lack ? "The trace has no %s." : "No stack was recorded here.", lack);
        td_put_paragraph((struct td_box){box.x + 2, box.y + 1, box.width - 3, box.height - 1}, TD_ROLE_FAINT,
                         text.bytes);
    }
    td_text_fini(&text);
    td_vec_free(&frames);
}
