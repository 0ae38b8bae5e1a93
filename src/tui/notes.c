/* tui/notes.c: the page of a trace's notes, and adding to them. */
#include "read/notes.h"
#include "base/kept.h"
#include "tui/app.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static const char title[] = "Notes";

void td_notes_show(struct td_app *app, int unused)
{
    struct td_text notes = {0}, *text = td_page_open(app, title);
    struct td_error err;
    (void)unused;
    td_app_check(app, td_notes_read(app->recording, app->trace, &notes, &err), &err);
    for (char *rest = notes.bytes, *line; rest && *rest && (line = strsep(&rest, "\n")) != NULL;) {
        for (char *tab = line; (tab = strchr(tab, '\t')) != NULL;)
            *tab = ' ';
        td_text_add(text, "  ");
        td_text_add_clean(text, line);
        td_text_add(text, "\n");
    }
    td_app_add_hints(app, notes.length ? "\n" : "  This trace has no notes.\n\n", text);
    td_app_add_hints(app, "{add-note} adds a line; {edit-notes} opens them in your editor.\n", text);
    td_text_fini(&notes);
}

static bool add_line(struct td_app *app, const char *line, struct td_error *err)
{
    char *path = td_notes_path(app->recording, app->trace);
    bool ok = path ? td_notes_add(path, line, err)
                   : td_fail(err, TD_ERR_SYSTEM, "the trace's folder cannot be written, and HOME is not set");
    if (ok && app->overlay.page.title == title)
        td_notes_show(app, 0);
    if (ok)
        td_app_say(app, "Added to %s.", path);
    free(path);
    return ok;
}

/* It starts with the time that is being looked at. */
void td_notes_ask(struct td_app *app, int unused)
{
    const struct td_span span = td_view_span(&app->view, app->trace);
    struct td_text start = {0};
    (void)unused;
    if (app->view.selection.count) {
        td_text_add_seconds(&start, span.start_ns, 3);
        td_text_add(&start, "..");
        td_text_add_seconds(&start, span.end_ns, 3);
        td_text_add(&start, ": ");
    }
    td_prompt_ask(app, "Note", td_text_get(&start), add_line);
    td_text_fini(&start);
}

/* The variable may hold options, so a shell reads it. The path is only ever an argument. */
static void run_editor(void *path)
{
    char shell[] = "/bin/sh", flag[] = "-c", script[] = "${VISUAL:-${EDITOR:-vi}} \"$0\"";
    pid_t child;
    if (posix_spawn(&child, shell, NULL, NULL, (char *[]){shell, flag, script, path, NULL}, environ) == 0)
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR) {
        }
}

void td_notes_edit(struct td_app *app, int unused)
{
    char *path = td_notes_path(app->recording, app->trace),
         *whole = path ? td_format("%s%s", *path == '/' ? "" : "./", path) : NULL;
    (void)unused;
    if (whole) {
        char *folder = td_format("%.*s", (int)(strrchr(whole, '/') - whole), whole);
        td_make_folder(folder);
        td_term_lend(run_editor, whole);
        td_notes_show(app, 0);
        free(folder);
    } else {
        td_app_say(app, "The trace's folder cannot be written, and HOME is not set.");
    }
    free(path);
    free(whole);
}
