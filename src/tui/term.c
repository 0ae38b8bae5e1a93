#include "tui/term.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <langinfo.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 25, REST_DELAY_MS = 200, NEW_MOUSE = KEY_MAX + 200, OLD_MOUSE };

/* Terminal descriptions ask for clicks only, and drags are needed too. */
#define MOUSE_ON "\033[?1000h\033[?1002h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1002l\033[?1000l"

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGTSTP};
static const int fatal_signals[] = {SIGSEGV, SIGABRT, SIGFPE, SIGILL, SIGQUIT};

static struct {
    SCREEN *screen;
    WINDOW *window; /* that is drawn on */
    attr_t looks[TD_ROLE_COUNT];
    bool is_utf8, has_colour, uses_alt;
    struct termios modes;
    char farewell[256]; /* the bytes that give the screen back */
    volatile sig_atomic_t is_open, interrupted, hung_up, suspended, uses_mouse;
} term;

void td_term_send(const char *bytes)
{
    for (ssize_t written = 0; *bytes && (written >= 0 || errno == EINTR); bytes += TD_MAX(written, 0))
        written = write(STDOUT_FILENO, bytes, strlen(bytes));
}

void td_term_abandon(void)
{
    if (!term.is_open)
        return;
    term.is_open = false;
    tcsetattr(STDIN_FILENO, TCSANOW, &term.modes);
    td_term_send(term.uses_mouse ? MOUSE_OFF : "");
    td_term_send(term.farewell);
}

static void note_ending(int number)
{
    *(number == SIGINT ? &term.interrupted : number == SIGTSTP ? &term.suspended : &term.hung_up) = true;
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

void td_term_use_theme(const struct td_theme *colour, const struct td_theme *mono)
{
    const struct td_theme *theme = colour && term.has_colour ? colour : mono;
    enum td_palette palette = COLORS >= 1 << 24 ? TD_DIRECT_COLOURS : COLORS >= 256 ? TD_256_COLOURS : TD_8_COLOURS;
    for (int role = 0; role < TD_ROLE_COUNT; role++) {
        const struct td_style *style = &theme->styles[role];
        term.looks[role] = (style->bold ? A_BOLD : 0) | (style->dim ? A_DIM : 0) | (style->reverse ? A_REVERSE : 0) |
                           (style->underline ? A_UNDERLINE : 0);
        if ((style->foreground[palette] >= 0 || style->background[palette] >= 0) &&
            init_extended_pair(role + 1, style->foreground[palette], style->background[palette]) == OK)
            term.looks[role] |= (attr_t)COLOR_PAIR(role + 1);
    }
}

void td_term_use_mouse(bool is_wanted)
{
    is_wanted = is_wanted && tigetstr("kmous") && strncmp(termname(), "linux", strlen("linux")) != 0;
    if (is_wanted != term.uses_mouse)
        td_term_send(is_wanted ? MOUSE_ON : MOUSE_OFF);
    term.uses_mouse = is_wanted;
}

void td_term_use_alt(bool is_wanted)
{
    term.uses_alt = is_wanted;
}

void td_term_lend(void (*use)(void *context), void *context)
{
    bool used_mouse = term.uses_mouse;
    td_term_use_mouse(false);
    endwin();
    use(context);
    term.interrupted = term.suspended = false;
    refresh();
    td_term_use_mouse(used_mouse);
}

bool td_term_open(struct td_error *err)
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
    struct termios modes;
    if (tcgetattr(STDIN_FILENO, &modes) == 0) { /* so that ^S, ^V and ^O are keys */
        modes.c_iflag &= ~(tcflag_t)IXON;
        modes.c_lflag &= ~(tcflag_t)IEXTEN;
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
        def_prog_mode();
    }
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    typeahead(-1);
    idlok(stdscr, TRUE); /* a list that scrolls is not sent again */
    term.window = stdscr;
    term.has_colour = has_colors() && start_color() == OK && use_default_colors() == OK;
    define_key(NULL, KEY_MOUSE);
    define_key("\033[<", NEW_MOUSE);
    define_key("\033[M", OLD_MOUSE);
    prepare_for_signals();
    return true;
}

void td_term_close(void)
{
    td_term_use_mouse(false);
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

void td_term_begin_sheet(struct td_box size)
{
    term.window = newpad(size.height, size.width);
}

void td_term_end_sheet(struct td_text *text)
{
    int width = TD_MAX(getmaxx(term.window), 0);
    wchar_t *line = td_alloc((size_t)width + 1, sizeof *line);
    for (int y = 0; mvwinnwstr(term.window, y, 0, line, width) != ERR; y++) {
        size_t start = text->length;
        td_text_printf(text, "%ls", line);
        while (text->length > start && text->bytes[text->length - 1] == ' ')
            td_text_truncate(text, text->length - 1);
        td_text_add(text, text->length > start ? "\n" : "");
    }
    free(line);
    delwin(term.window);
    term.window = stdscr;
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

/* "BUTTON;X;Y" and M, or m for a release; or three bytes. */
static uint32_t read_mouse(bool is_new)
{
    enum { MOVES = 32, WHEEL = 64, FARTHEST = 0xfff };
    int numbers[3] = {0}, byte = 0;
    timeout(REST_DELAY_MS);
    for (size_t i = 0; i < TD_COUNT(numbers); i++) {
        while (is_new && (byte = getch()) >= '0' && byte <= '9')
            numbers[i] = TD_MIN(numbers[i] * 10 + byte - '0', FARTHEST);
        numbers[i] = is_new ? numbers[i] : getch() - ' ';
    }
    nodelay(stdscr, TRUE);
    int button = numbers[0] & 3;
    enum td_gesture gesture = numbers[0] & WHEEL           ? (button == 0   ? TD_WHEEL_UP
                                                              : button == 1 ? TD_WHEEL_DOWN
                                                                            : TD_RELEASE)
                              : byte == 'm' || button == 3 ? TD_RELEASE
                              : numbers[0] & MOVES         ? TD_DRAG
                              : button                     ? TD_OTHER_PRESS
                                                           : TD_PRESS;
    if (numbers[1] <= 0 || numbers[2] <= 0 || !term.uses_mouse)
        return TD_KEY_RESIZE;
    return TD_MOUSE | (uint32_t)gesture << 24 | (uint32_t)(numbers[2] - 1) << 12 | (uint32_t)(numbers[1] - 1);
}

/* The signal is held back just now. */
static void stop(void *unused)
{
    struct sigaction own;
    sigset_t set;
    (void)unused;
    sigemptyset(&set);
    sigaddset(&set, SIGTSTP);
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &own);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(SIGTSTP);
    sigaction(SIGTSTP, &own, NULL);
}

static uint32_t take_key(void)
{
    wint_t code, next;
    if (term.hung_up)
        return TD_KEY_HANG_UP;
    if (term.interrupted) {
        term.interrupted = false;
        return TD_KEY_INTERRUPT;
    }
    if (term.suspended) {
        td_term_lend(stop, NULL);
        return TD_KEY_RESIZE;
    }
    int kind = get_wch(&code);
    if (kind == KEY_CODE_YES)
        return code == NEW_MOUSE || code == OLD_MOUSE ? read_mouse(code == NEW_MOUSE) : translate(code);
    if (kind == ERR || code != TD_KEY_ESCAPE || !term.uses_alt)
        return kind == ERR ? TD_KEY_NONE : code == '\n' ? TD_KEY_ENTER : code;
    kind = get_wch(&next);
    return kind == ERR                                    ? code
           : kind == OK && next > ' '                     ? TD_ALT | next
           : kind == OK && unget_wch((wchar_t)next) == OK ? code
                                                          : translate(next);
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
    if (pen->x >= pen->end_x || wmove(term.window, pen->y, pen->x) == ERR)
        return;
    wattrset(term.window, (int)term.looks[pen->over ? pen->over : role]);
    while (*text && pen->x < pen->end_x) {
        uint32_t code;
        int width = (int)td_char_next(&text, &code);
        if (pen->x + width > pen->end_x) {
            code = ' ';
            width = 1;
        }
        if (code < 0x80 || term.is_utf8)
            waddnwstr(term.window, &(wchar_t){(wchar_t)code}, 1);
        else
            waddnstr(term.window, "??", width);
        pen->x += width;
    }
}

void td_pen_pad(struct td_pen *pen, enum td_role role, int x)
{
    int count = TD_MIN(x, pen->end_x) - pen->x;
    if (count > 0) {
        mvwhline(term.window, pen->y, pen->x, ' ' | term.looks[pen->over ? pen->over : role], count);
        pen->x += count;
    }
}
