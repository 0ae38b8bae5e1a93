/* cli/info.c: the info command. */
#include "analysis/info.h"

#include "cli/commands.h"

static void print_json(const struct td_result *info)
{
    struct td_text out = {0};
    td_text_add(&out, "{");
    td_add_json_members(info, 0, &out);
    td_text_add(&out, ",\"notices\":[");
    for (size_t i = 0; i < td_notice_count(info->source); i++) {
        td_text_add(&out, i ? "," : "");
        td_add_json_string(td_notice(info->source, i), &out);
    }
    td_text_add(&out, "]}\n");
    td_flush_text(&out);
    td_text_fini(&out);
}

bool td_run_info(struct td_session *session, struct td_error *err)
{
    struct td_result info;
    if (!td_session_open(session, err))
        return false;
    td_info(&session->source, &info);
    if (session->arguments->format == TD_FORMAT_JSON)
        print_json(&info);
    else if (session->arguments->format == TD_FORMAT_CSV)
        td_print_result(&info, TD_FORMAT_CSV, 1);
    else
        td_print_record(&info);
    td_result_fini(&info);
    return true;
}
