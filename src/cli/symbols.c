/* cli/symbols.c: the symbols command. */
#include "analysis/symbols.h"
#include "cli/commands.h"

bool td_run_symbols(struct td_session *session, struct td_error *err)
{
    const struct td_arguments *arguments = session->arguments;
    if (arguments->filters.count || arguments->values[TD_OPTION_RANGE])
        return td_fail(err, TD_ERR_USAGE, "symbols is about the whole trace, and takes no --range or --where");
    if (!td_session_open(session, err) || !td_source_need_names(&session->source, err))
        return false;
    if (arguments->format == TD_FORMAT_TEXT) {
        struct td_text text = {0};
        td_symbols_describe(&session->source, arguments->limit, SIZE_MAX, &text);
        td_flush_text(&text);
        td_text_fini(&text);
    } else {
        struct td_result result;
        td_symbols_list(&session->source, &result);
        td_print_result(&result, arguments->format, arguments->limit);
        td_result_fini(&result);
    }
    return true;
}
