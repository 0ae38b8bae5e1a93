/* tui/copy.c: takes text out of the interface: to the clipboard of the user's own machine, or to a file. */
#include "base/file.h"
#include "tui/app.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <resolv.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum what { ROW, ROWS, STACK, CHAIN, PAGE, COMMAND };

/* Terminals refuse more than about 100,000 letters of base 64. */
enum { MOST_BYTES = 74000, MOST_ROWS = 600, LEAST_WIDTH = 120 };

static void add_pane(struct td_app *app, struct td_text *text)
{
    const struct td_box sheet = {0, 0, TD_MAX(app->screen.width, LEAST_WIDTH), MOST_ROWS};
    const struct td_view before = app->view;
    int lines = app->pane_lines;
    size_t hotspots = app->hotspots.count;
    td_term_begin_sheet(sheet);
    td_app_pane(app, app->view.pane)->draw(app, sheet);
    td_term_end_sheet(text);
    app->view.outlines[before.pane].cursor_row = before.outlines[before.pane].cursor_row;
    app->pane_lines = lines;
    app->hotspots.count = hotspots;
}

/* That of the node under the cursor, or of the row, or of the wait that it stands for. */
static void add_stack(struct td_app *app, struct td_text *text)
{
    const struct td_pane *pane = td_app_pane(app, app->view.pane);
    const struct td_line line = td_app_outline(app)->cursor;
    const struct td_column *column = td_schema_column(app->view.table, "stack");
    struct td_error err;
    if (line.branch && pane->node && !app->view.on_timeline) {
        for (uint32_t node = pane->node(app, line); node; node = app->tree.nodes.items[node].parent) {
            td_text_add_clean(text, td_tree_frame(&app->tree, node));
            td_text_add(text, "\n");
        }
    } else if (td_app_check(app, td_source_need_names(app->source, &err), &err)) {
        bool is_row = line.branch && line.branch->result.listing && column && !app->view.on_timeline;
        uint32_t raw = is_row ? (uint32_t)td_table_get(td_source_table(app->source, app->view.table->id), column->field,
                                                       td_result_row(&line.branch->result, line.position))
                              : td_trace_switch(app->trace, td_subject_here(app).wait).stack;
        td_page_add_stack(app, td_source_stack(app->source, raw), "", text);
    }
}

static void gather(struct td_app *app, enum what what, struct td_text *text)
{
    const struct td_outline *outline = td_app_outline(app);
    td_text_truncate(text, 0);
    if (what == ROW && app->view.on_timeline)
        td_timeline_add_readout(app, text);
    else if (what == ROW && outline->cursor.branch)
        outline->source->add_text(app, outline->cursor, text);
    else if ((what == ROWS || what == CHAIN) && outline->top)
        add_pane(app, text);
    else if (what == STACK)
        add_stack(app, text);
    else if (what == PAGE)
        td_text_add(text, td_text_get(&app->overlay.page.text));
    else if (what == COMMAND)
        td_add_command_line(app, text);
}

/* By default tmux does not pass on what a program copies, but only what it is given itself. */
static void give_to_tmux(const struct td_text *text)
{
    char words[][sizeof "load-buffer"] = {"tmux", "load-buffer", "-w", "-"};
    posix_spawn_file_actions_t actions;
    struct td_error ignored;
    pid_t child;
    int fd = memfd_create("clipping", MFD_CLOEXEC);
    if (fd < 0)
        return;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fd, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    if (td_file_write_at(fd, text->bytes, text->length, 0, &ignored) &&
        posix_spawnp(&child, words[0], &actions, NULL, (char *[]){words[0], words[1], words[2], words[3], NULL},
                     environ) == 0)
        waitpid(child, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
    close(fd);
}

/* GNU screen passes on only short strings. */
static void send_to_terminal(const struct td_text *text)
{
    enum { SCREEN_PIECE = 76 };
    size_t room = text->length * 2 + 8;
    char *encoded = td_alloc(room, 1);
    b64_ntop((const unsigned char *)text->bytes, text->length, encoded, room);
    char *sequence = td_format("\033]52;c;%s\a", encoded);
    struct td_text wrapped = {0};
    for (size_t at = 0, length = strlen(sequence); getenv("STY") && at < length; at += SCREEN_PIECE)
        td_text_printf(&wrapped, "\033P%.*s\033\\", SCREEN_PIECE, sequence + at);
    td_term_send(wrapped.length ? wrapped.bytes : sequence);
    td_text_fini(&wrapped);
    free(sequence);
    free(encoded);
}

static size_t count_lines(const struct td_text *text)
{
    size_t count = 1;
    for (size_t i = 0; i + 1 < text->length; i++)
        count += text->bytes[i] == '\n';
    return count;
}

static bool has_text(struct td_app *app, int what)
{
    gather(app, (enum what)what, &app->clipping);
    if (!app->clipping.length)
        td_app_say(app, what == STACK ? "There is no stack under the cursor." : "There is nothing here to copy.");
    return app->clipping.length > 0;
}

static void copy(struct td_app *app, int what)
{
    const struct td_text *text = &app->clipping;
    if (!has_text(app, what))
        return;
    if (text->length > MOST_BYTES) {
        td_app_say(app, "That is more than a terminal takes. {save} writes it to a file.");
        return;
    }
    send_to_terminal(text);
    if (getenv("TMUX"))
        give_to_tmux(text);
    if (count_lines(text) == 1)
        td_app_say(app, "Sent to the clipboard: %.*s", (int)TD_MIN(strcspn(text->bytes, "\n"), 400U), text->bytes);
    else
        td_app_say(app, "Sent %zu lines to the clipboard. If your terminal refuses, {save} writes a file.",
                   count_lines(text));
}

static bool write_file(struct td_app *app, const char *typed, struct td_error *err)
{
    char *path = td_typed_path(typed);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    td_text_add(&app->clipping, app->clipping.bytes[app->clipping.length - 1] == '\n' ? "" : "\n");
    bool ok = (fd >= 0 || td_fail_errno(err, "%s", path)) &&
              td_file_write_at(fd, app->clipping.bytes, app->clipping.length, 0, err);
    if (fd >= 0 && close(fd) != 0 && ok)
        ok = td_fail_errno(err, "%s", path);
    if (ok)
        td_app_say(app, "Wrote %zu line%s to %s.", count_lines(&app->clipping),
                   count_lines(&app->clipping) == 1 ? "" : "s", path);
    free(path);
    return ok;
}

static void save(struct td_app *app, int what)
{
    if (has_text(app, what))
        td_prompt_ask(app, "Save to a new file", "", write_file);
}

void td_copy_choose(struct td_app *app, int to_file)
{
    bool is_chain = app->view.pane == TD_FOCUS_CHAIN;
    if (app->overlay.page.title) {
        (to_file ? save : copy)(app, PAGE);
        return;
    }
    td_picker_open(app, to_file ? "Save" : "Copy", to_file ? save : copy);
    td_picker_add(app, "row", "The one under the cursor", ROW, false);
    td_picker_add(app, is_chain ? "chain" : "rows",
                  is_chain ? "The explanation, with all its hops" : "The open ones, up to 600 around the cursor",
                  is_chain ? CHAIN : ROWS, is_chain);
    td_picker_add(app, "stack", "All frames of the stack under the cursor", STACK, false);
    td_picker_add(app, "command", "The command line that prints this view", COMMAND, false);
}
