/* tui/prompt.c: the filter and search prompts, which act on each key. A bad pattern leaves the last good one in force.
 */
#include "tui/app.h"

void td_prompt_open(struct td_app *app, int kind)
{
    struct td_prompt *prompt = &app->overlay.prompt;
    prompt->kind = (enum td_prompt_kind)kind;
    prompt->title = kind == TD_PROMPT_FILTER ? "Filter" : "Search";
    prompt->accept = NULL;
    prompt->mistake.code = TD_OK;
    prompt->recalled = prompt->histories[kind].count;
    app->view.anchor_ns = TD_NULL;
    td_view_fini(&prompt->before);
    prompt->before = td_view_copy(&app->view);
    td_typing_set(&prompt->input, kind == TD_PROMPT_FILTER ? app->view.filter : "");
}

void td_prompt_ask(struct td_app *app, const char *title, const char *text, td_answer_taker *accept)
{
    td_prompt_open(app, TD_PROMPT_QUESTION);
    app->overlay.prompt.title = title;
    app->overlay.prompt.accept = accept;
    td_typing_set(&app->overlay.prompt.input, text);
}

static void restore_view(struct td_app *app)
{
    td_app_use_view(app, td_view_copy(&app->overlay.prompt.before));
    app->stale |= 1U << app->view.pane;
}

static bool find(struct td_app *app, bool forwards, bool skip)
{
    if (app->view.on_timeline)
        return td_timeline_find(app, forwards, skip);
    td_app_refresh(app);
    if (td_app_pane(app, app->view.pane)->find)
        return td_app_outline(app)->cursor.branch && td_app_pane(app, app->view.pane)->find(app, forwards, skip);
    return td_outline_find(td_app_outline(app), app->search, forwards, skip);
}

static void search(struct td_app *app)
{
    struct td_prompt *prompt = &app->overlay.prompt;
    const struct td_pane *pane = td_app_pane(app, app->view.pane);
    struct td_regex *regex = td_regex_new(prompt->input.text, true, &prompt->error_at, &prompt->mistake);
    if (!regex)
        return;
    td_regex_free(app->search);
    app->search = regex;
    restore_view(app);
    if (!*prompt->input.text) {
        td_regex_free(regex);
        app->search = NULL;
        return;
    }
    if (pane->reveal && !app->view.on_timeline)
        pane->reveal(app, regex);
    prompt->error_at = 0;
    if (!find(app, true, false) && td_regex_check(regex, &prompt->mistake))
        td_error_set(&prompt->mistake, TD_ERR_USAGE, "No match in this pane.");
}

void td_search_again(struct td_app *app, int direction)
{
    if (!app->search)
        td_app_say(app, "Nothing has been searched for. {search} starts a search.");
    else if (!find(app, direction > 0, true))
        td_app_say(app, "No match among the open lines. {search} looks in the folded ones too.");
}

static void apply(struct td_app *app)
{
    struct td_prompt *prompt = &app->overlay.prompt;
    prompt->mistake.code = TD_OK;
    if (prompt->kind == TD_PROMPT_FILTER)
        td_app_set_filter(app, prompt->input.text, &prompt->error_at, &prompt->mistake);
    else if (prompt->kind == TD_PROMPT_SEARCH)
        search(app);
}

static void accept(struct td_app *app)
{
    struct td_prompt *prompt = &app->overlay.prompt;
    if (prompt->mistake.code != TD_OK && prompt->kind == TD_PROMPT_FILTER)
        return;
    if (*prompt->input.text)
        td_vec_push(&prompt->histories[prompt->kind], prompt->input);
    if (prompt->accept) {
        prompt->kind = TD_PROMPT_NONE;
        prompt->error_at = SIZE_MAX;
        prompt->kind = prompt->accept(app, prompt->input.text, &prompt->mistake) ? TD_PROMPT_NONE : TD_PROMPT_QUESTION;
        return;
    }
    if (strcmp(app->view.filter, prompt->before.filter) != 0)
        td_vec_push(&app->history, td_view_copy(&prompt->before));
    td_app_check(app, prompt->mistake.code == TD_OK, &prompt->mistake);
    prompt->kind = TD_PROMPT_NONE;
}

static void recall(struct td_app *app, bool older)
{
    struct td_prompt *prompt = &app->overlay.prompt;
    size_t count = prompt->histories[prompt->kind].count;
    if (older ? !prompt->recalled : prompt->recalled == count)
        return;
    prompt->recalled += older ? SIZE_MAX : 1;
    td_typing_set(&prompt->input,
                  prompt->recalled < count ? prompt->histories[prompt->kind].items[prompt->recalled].text : "");
    apply(app);
}

void td_prompt_key(struct td_app *app, uint32_t key)
{
    struct td_prompt *prompt = &app->overlay.prompt;
    if (key == TD_KEY_ESCAPE || key == TD_KEY_INTERRUPT) {
        restore_view(app);
        prompt->kind = TD_PROMPT_NONE;
    } else if (key == TD_KEY_ENTER) {
        accept(app);
    } else if (key == TD_KEY_UP || key == TD_KEY_DOWN) {
        recall(app, key == TD_KEY_UP);
    } else if (td_typing_key(&prompt->input, key)) {
        apply(app);
    }
}
