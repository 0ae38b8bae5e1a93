/* cli/options.h: the commands and their options, as tables that feed the parser and the help. */
#ifndef TD_CLI_OPTIONS_H
#define TD_CLI_OPTIONS_H

#include "base/text.h"

#include <stdio.h>

enum td_command_id {
    TD_COMMAND_OPEN,
    TD_COMMAND_INFO,
    TD_COMMAND_TABLES,
    TD_COMMAND_QUERY,
    TD_COMMAND_STACKS,
    TD_COMMAND_TIMELINE,
    TD_COMMAND_HANGS,
    TD_COMMAND_WHY,
    TD_COMMAND_SYMBOLS,
    TD_COMMAND_PACK,
    TD_COMMAND_CACHE,
    TD_COMMAND_COUNT
};

enum td_option_id {
    TD_OPTION_RANGE,
    TD_OPTION_WHERE,
    TD_OPTION_FORMAT,
    TD_OPTION_GROUP,
    TD_OPTION_COLUMNS,
    TD_OPTION_SORT,
    TD_OPTION_LIMIT,
    TD_OPTION_STACK,
    TD_OPTION_WEIGHT,
    TD_OPTION_INVERT,
    TD_OPTION_FOCUS,
    TD_OPTION_BINS,
    TD_OPTION_SPLIT,
    TD_OPTION_THREAD,
    TD_OPTION_OUTPUT,
    TD_OPTION_SYMFS,
    TD_OPTION_KALLSYMS,
    TD_OPTION_SYMBOL_PATH,
    TD_OPTION_DOWNLOAD_SYMBOLS,
    TD_OPTION_NO_INLINE,
    TD_OPTION_LINES,
    TD_OPTION_MANIFEST,
    TD_OPTION_CACHE_DIR,
    TD_OPTION_CACHE_LIMIT,
    TD_OPTION_KEYMAP,
    TD_OPTION_THEME,
    TD_OPTION_ASCII,
    TD_OPTION_NO_COLOR,
    TD_OPTION_HELP,
    TD_OPTION_VERSION,
    TD_OPTION_COUNT,
};

enum td_output_format { TD_FORMAT_TEXT, TD_FORMAT_CSV, TD_FORMAT_JSON, TD_FORMAT_FOLDED };

typedef TD_VEC(const char *) td_words;

/* All text is borrowed from the command line. */
struct td_arguments {
    enum td_command_id command;
    td_words traces;
    td_words operands; /* those after the traces */
    td_words filters, manifests;
    const char *values[TD_OPTION_COUNT]; /* NULL if not given; "" for a flag */
    enum td_output_format format;
    size_t limit;
};

bool td_arguments_parse(struct td_arguments *arguments, int argc, char **argv, struct td_error *err);
void td_arguments_fini(struct td_arguments *arguments);
/* Leaves `count` as it is if the option was not given. */
bool td_arguments_count(const struct td_arguments *arguments, enum td_option_id option, size_t low, size_t high,
                        size_t *count, struct td_error *err);
void td_print_help(enum td_command_id command);

#endif
