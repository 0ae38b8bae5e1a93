#include "cli/options.h"

#include "base/units.h"
#include "query/graph.h"

#include <getopt.h>
#include <strings.h>
#include <unistd.h>

#define FOR(command) (1U << TD_COMMAND_##command)
#define FOR_ALL ((1U << TD_COMMAND_COUNT) - 1)

enum { FIRST_LONG_OPTION = 256 };

static const struct command {
    const char *name, *operands, *help;
    size_t least; /* operands, the trace among them */
} commands[TD_COMMAND_COUNT] = {
    {"", "TRACE...", "Open the interface; when piped, print a one-page report", 1},
    {"info", "TRACE...", "Say what the trace is, and what it lacks", 1},
    {"tables", "[TRACE...]", "List the tables, their columns, the presets and the graphs", 0},
    {"query", "TRACE... TABLE", "Print, group and total the rows of a table or preset", 2},
    {"stacks", "TRACE... TABLE", "Merge a table's stacks into a tree", 2},
    {"timeline", "TRACE... [GRAPH...]", "Draw graphs over time, such as cpu, threads or disk", 1},
    {"hangs", "TRACE...", "List what deserves a look, the most suspect first", 1},
    {"why", "TRACE...", "Explain a thread's stall, or its time in --range", 1},
    {"symbols", "TRACE...", "Say where each module's names came from, or were looked for", 1},
    {"pack", "TRACE... -o FILE", "Write an archive that shows the same stacks on any machine", 1},
    {"cache", "[list | clear [TRACE...]]", "List the indexes that are kept, or remove them", 0},
};

static const struct option_row {
    const char *name, *value, *help;
    unsigned commands;
} options[TD_OPTION_COUNT] = {
    {"range", "A..B", "Only this time: 1.2..1.8, 250ms.., @9312.5.., 03:12:05..", FOR_ALL},
    {"where", "EXPR", "Only rows like this: tid=42, wait>10ms, stack~lock", FOR_ALL},
    {"format", "FORMAT", "text, csv or json; for stacks also folded", FOR_ALL},
    {"group", "COL,...", "One row for each value of these columns", FOR(QUERY)},
    {"columns", "COL,...", "Columns, count, or totals such as sum:run and max:wait", FOR(QUERY)},
    {"sort", "[-]COL", "Sort by this; largest first after a minus", FOR(QUERY)},
    {"limit", "N", "Print at most N rows or lanes",
     FOR(QUERY) | FOR(STACKS) | FOR(TIMELINE) | FOR(HANGS) | FOR(SYMBOLS)},
    {"stack", "COL", "The stack column: stack or readier_stack", FOR(STACKS)},
    {"weight", "COL", "What to add up: a column, or count", FOR(STACKS)},
    {"invert", NULL, "Start at the leaves, with their callers under them", FOR(STACKS)},
    {"focus", "REGEX", "Start at the frames that match", FOR(STACKS)},
    {"bins", "N", "Divide the time into N parts", FOR(TIMELINE)},
    {"split", "COL", "Draw a lane for each value of this column", FOR(TIMELINE)},
    {"thread", "TID|REGEX", "The thread to explain, or whose critical path to read",
     FOR(WHY) | FOR(QUERY) | FOR(STACKS)},
    {"output", "FILE", "Or -o: a .zip, .tar, .tar.gz, .tar.xz or .tar.zst", FOR(PACK)},
    {"symfs", "DIR", "Look for programs and libraries under DIR", FOR_ALL},
    {"kallsyms", "FILE", "The recorded machine's /proc/kallsyms", FOR_ALL},
    {"symbol-path", "PATH", "Folders and servers of symbols, as in _NT_SYMBOL_PATH", FOR_ALL},
    {"download-symbols", NULL, "Ask symbol servers and debuginfod for what is missing", FOR_ALL},
    {"no-inline", NULL, "Leave inlined functions out of stacks", FOR_ALL},
    {"lines", NULL, "Give each frame its source file and line", FOR_ALL},
    {"manifest", "FILE", "Decode Windows events by this manifest too", FOR_ALL},
    {"cache-dir", "DIR", "Keep the index here, not in ~/.cache/tracedig", FOR_ALL},
    {"cache-limit", "SIZE", "Drop the least recently used indexes past this (10G)", FOR_ALL},
    {"keymap", "FILE", "Read keys from this file too", FOR(OPEN)},
    {"theme", "NAME", "dark, light or mono, or a theme file", FOR(OPEN)},
    {"ascii", NULL, "Draw with ASCII only", FOR_ALL},
    {"no-color", NULL, "Use bold and reverse only", FOR_ALL},
    {"help", NULL, "Show this help; after a command, that command's", FOR_ALL},
    {"version", NULL, "Show the version", FOR_ALL},
};

static bool read_options(struct td_arguments *arguments, int argc, char **argv, struct td_error *err)
{
    struct option known[TD_OPTION_COUNT + 1] = {{0}};
    for (int i = 0; i < TD_OPTION_COUNT; i++)
        known[i] = (struct option){options[i].name, options[i].value ? required_argument : no_argument, NULL,
                                   FIRST_LONG_OPTION + i};

    for (int found; (found = getopt_long(argc, argv, "-:hVo:", known, NULL)) != -1;) {
        if (found == ':')
            return td_fail(err, TD_ERR_USAGE, "%s needs a value", argv[optind - 1]);
        if (found == '?' && optopt && optopt < FIRST_LONG_OPTION)
            return td_fail(err, TD_ERR_USAGE, "unknown option -%c", optopt);
        if (found == '?')
            return td_fail(err, TD_ERR_USAGE, "unknown option %s", argv[optind - 1]);
        if (found == 1)
            td_vec_push(&arguments->operands, optarg);
        else if (found == FIRST_LONG_OPTION + TD_OPTION_WHERE)
            td_vec_push(&arguments->filters, optarg);
        else if (found == FIRST_LONG_OPTION + TD_OPTION_MANIFEST)
            td_vec_push(&arguments->manifests, optarg);
        else if (found == 'o')
            arguments->values[TD_OPTION_OUTPUT] = optarg;
        else if (found < FIRST_LONG_OPTION)
            arguments->values[found == 'h' ? TD_OPTION_HELP : TD_OPTION_VERSION] = "";
        else
            arguments->values[found - FIRST_LONG_OPTION] = optarg ? optarg : "";
    }
    while (optind < argc)
        td_vec_push(&arguments->operands, argv[optind++]);
    return true;
}

static const char *shift(td_words *words)
{
    const char *first = words->items[0];
    memmove(words->items, words->items + 1, --words->count * sizeof *words->items);
    return first;
}

static bool read_format(struct td_arguments *arguments, struct td_error *err)
{
    static const char *const names[] = {"text", "csv", "json", "folded"};
    const char *name = arguments->values[TD_OPTION_FORMAT];
    bool for_stacks = arguments->command == TD_COMMAND_STACKS;
    for (size_t i = 0; name && i < TD_COUNT(names) - !for_stacks; i++) {
        if (strcasecmp(name, names[i]) == 0) {
            arguments->format = (enum td_output_format)i;
            return true;
        }
    }
    return !name || td_fail(err, TD_ERR_USAGE, "--format %s: choose text, csv%s", name,
                            for_stacks ? ", json or folded" : " or json");
}

static bool check_usage(const struct td_arguments *arguments, struct td_error *err)
{
    const struct command *command = &commands[arguments->command];
    size_t count = arguments->operands.count;
    if (arguments->command == TD_COMMAND_OPEN && count > 1 && access(arguments->operands.items[0], F_OK) != 0)
        return td_fail(err, TD_ERR_USAGE, "%s is no command, and no file", arguments->operands.items[0]);
    if (count < command->least)
        return td_fail(err, TD_ERR_USAGE, "usage: tracedig %s%s%s [OPTION...]", command->name,
                       *command->name ? " " : "", command->operands);
    for (size_t i = 0; i < TD_OPTION_COUNT; i++)
        if (arguments->values[i] && !(options[i].commands >> arguments->command & 1))
            return td_fail(err, TD_ERR_USAGE, "--%s is not an option of %s", options[i].name,
                           *command->name ? command->name : "the interface");
    return true;
}

/* Whether the next operand is a file of the recording. */
static bool is_at_trace(const struct td_arguments *arguments)
{
    const td_words *rest = &arguments->operands;
    if (!rest->count || arguments->command == TD_COMMAND_CACHE)
        return false;
    if (arguments->command == TD_COMMAND_TIMELINE && arguments->traces.count)
        return !td_graph_find(rest->items[0]) && (strpbrk(rest->items[0], "./") || access(rest->items[0], F_OK) == 0);
    return rest->count >= commands[arguments->command].least;
}

bool td_arguments_parse(struct td_arguments *arguments, int argc, char **argv, struct td_error *err)
{
    *arguments = (struct td_arguments){.limit = SIZE_MAX};
    if (!read_options(arguments, argc, argv, err))
        return false;
    for (size_t i = 1; i < TD_COMMAND_COUNT && arguments->operands.count && !arguments->command; i++) {
        if (strcmp(arguments->operands.items[0], commands[i].name) == 0) {
            arguments->command = (enum td_command_id)i;
            shift(&arguments->operands);
        }
    }
    if (arguments->values[TD_OPTION_HELP] || arguments->values[TD_OPTION_VERSION])
        return true;
    if (!check_usage(arguments, err))
        return false;
    while (is_at_trace(arguments))
        td_vec_push(&arguments->traces, shift(&arguments->operands));
    if (arguments->traces.count > 1 && access(td_vec_last(&arguments->traces), F_OK) != 0 &&
        !strpbrk(td_vec_last(&arguments->traces), "./"))
        return td_fail(err, TD_ERR_USAGE, "%s is no file; usage: tracedig %s %s [OPTION...]",
                       td_vec_last(&arguments->traces), commands[arguments->command].name,
                       commands[arguments->command].operands);
    return read_format(arguments, err) &&
           td_arguments_count(arguments, TD_OPTION_LIMIT, 0, INT64_MAX, &arguments->limit, err);
}

void td_arguments_fini(struct td_arguments *arguments)
{
    td_vec_free(&arguments->operands);
    td_vec_free(&arguments->filters);
    td_vec_free(&arguments->traces);
    td_vec_free(&arguments->manifests);
}

bool td_arguments_count(const struct td_arguments *arguments, enum td_option_id option, size_t low, size_t high,
                        size_t *count, struct td_error *err)
{
    const char *text = arguments->values[option];
    int64_t value;
    if (!text)
        return true;
    if (!td_parse_integer(text, &value) || value < 0 || (uint64_t)value < low)
        return td_fail(err, TD_ERR_USAGE, "--%s needs a whole number, %zu or more", options[option].name, low);
    if ((uint64_t)value > high)
        return td_fail(err, TD_ERR_USAGE, "--%s can be at most %zu", options[option].name, high);
    *count = (size_t)value;
    return true;
}

static void print_options(const char *title, unsigned wanted, bool common)
{
    for (size_t i = 0; i < TD_OPTION_COUNT; i++) {
        if (!(options[i].commands & wanted) || (options[i].commands == FOR_ALL) != common)
            continue;
        printf("%s  --%s %-*s %s\n", title, options[i].name, 16 - (int)strlen(options[i].name),
               options[i].value ? options[i].value : "", options[i].help);
        title = "";
    }
}

void td_print_help(enum td_command_id command)
{
    if (command == TD_COMMAND_OPEN)
        puts("tracedig finds out why a program hung, from a Windows ETL or Linux perf trace.\n");
    for (size_t i = 0; i < TD_COMMAND_COUNT; i++)
        if (command == TD_COMMAND_OPEN || command == i)
            printf("tracedig %s%s%s\n    %s\n", commands[i].name, i ? " " : "", commands[i].operands, commands[i].help);
    print_options(command == TD_COMMAND_OPEN ? "\nOptions of the interface:\n" : "\nOptions:\n", 1U << command, false);
    print_options("\nOptions of every command:\n", FOR_ALL, true);
    puts("\nThe manual is tracedig(1).");
}
