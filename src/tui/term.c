#include "tui/term.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <langinfo.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 25 };

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};
static const int fatal_signals[] = {SIGSEGV, SIGABRT, SIGFPE, SIGILL, SIGQUIT};

static struct {
    SCREEN *screen;
    attr_t looks[TD_ROLE_COUNT];
    bool is_utf8;
    struct termios modes;
    char farewell[256]; /* the bytes that give the screen back */
    volatile sig_atomic_t is_open, interrupted, hung_up;
} term;

void td_term_abandon(void)
{
    if (!term.is_open)
        return;
    term.is_open = false;
    tcsetattr(STDIN_FILENO, TCSANOW, &term.modes);
    ssize_t written = write(STDOUT_FILENO, term.farewell, strlen(term.farewell));
    (void)written;
}

static void note_ending(int number)
{
    *(number == SIGINT ? &term.interrupted : &term.hung_up) = true;
}

static void die(int number)
{
    td_term_abandon();
    raise(number);
}

static void add_to_farewell(char byte)
{
    size_t length = strlen(term.farewell);
    if (length + 1 < sizeof term.farewell)
        term.farewell[length] = byte;
}

static void prepare_for_signals(void)
{
    static const char *const undoing[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    for (size_t i = 0; i < TD_COUNT(undoing); i++) {
        const char *sequence = tigetstr(undoing[i]);
        for (; sequence && *sequence; sequence++) {
            if (sequence[0] == '$' && sequence[1] == '<' && strchr(sequence, '>')) /* a delay, not a byte to send */
                sequence = strchr(sequence, '>');
            else
                add_to_farewell(*sequence);
        }
    }
    for (size_t i = 0; i < TD_COUNT(ending_signals); i++)
        sigaction(ending_signals[i], &(struct sigaction){.sa_handler = note_ending}, NULL);
    for (size_t i = 0; i < TD_COUNT(fatal_signals); i++)
        sigaction(fatal_signals[i], &(struct sigaction){.sa_handler = die, .sa_flags = (int)SA_RESETHAND}, NULL);
}

static void apply_theme(const struct td_theme *theme)
{
    for (int role = 0; role < TD_ROLE_COUNT; role++) {
        const struct td_style *style = &theme->styles[role];
        term.looks[role] = (style->bold ? A_BOLD : 0) | (style->dim ? A_DIM : 0) | (style->reverse ? A_REVERSE : 0) |
                           (style->underline ? A_UNDERLINE : 0);
        if ((style->foreground >= 0 || style->background >= 0) &&
            init_pair((short)(role + 1), style->foreground, style->background) == OK)
            term.looks[role] |= (attr_t)COLOR_PAIR(role + 1);
    }
}

bool td_term_open(const struct td_theme *colour, const struct td_theme *mono, struct td_error *err)
{
    const char *name = getenv("TERM");
    if (tcgetattr(STDIN_FILENO, &term.modes) != 0)
        return td_fail(err, TD_ERR_USAGE, "the interface needs a terminal for its input too (over ssh, use -t)");
    term.screen = newterm(NULL, stdout, stdin);
    if (term.screen && !tigetstr("cup"))
        td_term_close();
    if (!term.screen)
        return td_fail(err, TD_ERR_USAGE,
                       "the terminal type '%s' is unknown here or cannot draw a screen; try TERM=xterm",
                       name ? name : "");

    term.is_open = true;
    term.is_utf8 = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    typeahead(-1);
    idlok(stdscr, TRUE); /* a list that scrolls is not sent again */
    apply_theme(colour && has_colors() && start_color() == OK && use_default_colors() == OK ? colour : mono);
    prepare_for_signals();
    return true;
}

void td_term_close(void)
{
    term.is_open = false;
    endwin();
    delscreen(term.screen);
    term.screen = NULL;
}

struct td_box td_term_begin(void)
{
    erase();
    return (struct td_box){0, 0, COLS, LINES};
}

void td_term_end(const struct td_pen *caret)
{
    leaveok(stdscr, !caret);
    curs_set(caret != NULL);
    if (caret)
        move(caret->y, caret->x);
    refresh();
}

void td_term_repaint(void)
{
    clearok(curscr, TRUE);
}

static uint32_t translate(wint_t code)
{
    static const struct {
        wint_t code;
        uint32_t key;
    } keys[] = {
        {KEY_UP, TD_KEY_UP},         {KEY_DOWN, TD_KEY_DOWN},     {KEY_LEFT, TD_KEY_LEFT},
        {KEY_RIGHT, TD_KEY_RIGHT},   {KEY_PPAGE, TD_KEY_PAGE_UP}, {KEY_NPAGE, TD_KEY_PAGE_DOWN},
        {KEY_HOME, TD_KEY_HOME},     {KEY_END, TD_KEY_END},       {KEY_DC, TD_KEY_DELETE},
        {KEY_BTAB, TD_KEY_BACK_TAB}, {KEY_ENTER, TD_KEY_ENTER},   {KEY_BACKSPACE, TD_KEY_BACKSPACE},
    };
    for (size_t i = 0; i < TD_COUNT(keys); i++)
        if (keys[i].code == code)
            return keys[i].key;
    return code > KEY_F0 && code <= KEY_F(12) ? TD_KEY_F0 + code - KEY_F0 : TD_KEY_RESIZE; /* any other only redraws */
}

static uint32_t take_key(void)
{
    wint_t code;
    if (term.hung_up)
        return TD_KEY_HANG_UP;
    if (term.interrupted) {
        term.interrupted = false;
        return TD_KEY_INTERRUPT;
    }
    int kind = get_wch(&code);
    return kind == ERR ? TD_KEY_NONE : kind == KEY_CODE_YES ? translate(code) : code == '\n' ? TD_KEY_ENTER : code;
}

/* Signals are held back between the look for a key and the sleep, so that none is slept through. */
uint32_t td_term_key(int wait_ms)
{
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGWINCH);
    for (size_t i = 0; i < TD_COUNT(ending_signals); i++)
        sigaddset(&held, ending_signals[i]);
    sigprocmask(SIG_BLOCK, &held, &before);

    uint32_t key;
    for (const struct timespec limit = {wait_ms / 1000, wait_ms % 1000 * 1000000L};
         (key = take_key()) == TD_KEY_NONE && wait_ms; wait_ms = TD_MIN(wait_ms, 0)) {
        struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
        if (ppoll(&input, 1, wait_ms < 0 ? NULL : &limit, &before) > 0 &&
            input.revents & (POLLHUP | POLLERR | POLLNVAL))
            term.hung_up = true;
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return key;
}

void td_pen_put(struct td_pen *pen, enum td_role role, const char *text)
{
    if (pen->x >= pen->end_x || move(pen->y, pen->x) == ERR)
        return;
    attrset((int)term.looks[pen->over ? pen->over : role]);
    while (*text && pen->x < pen->end_x) {
        uint32_t code;
        int width = (int)td_char_next(&text, &code);
        if (pen->x + width > pen->end_x) {
            code = ' ';
            width = 1;
        }
        if (code < 0x80 || term.is_utf8)
            addnwstr(&(wchar_t){(wchar_t)code}, 1);
        else
            addnstr("??", width);
        pen->x += width;
    }
}

void td_pen_pad(struct td_pen *pen, enum td_role role, int x)
{
    int count = TD_MIN(x, pen->end_x) - pen->x;
    if (count > 0) {
        mvhline(pen->y, pen->x, ' ' | term.looks[pen->over ? pen->over : role], count);
        pen->x += count;
    }
}
