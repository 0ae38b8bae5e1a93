#include "read/format.h"

const struct td_format *td_format_of(struct td_cursor head, int *likelihood)
{
    static const struct td_format *const formats[] = {&td_format_etl, &td_format_perf};
    head.left = TD_MIN(head.left, TD_FORMAT_HEAD_SIZE);
    for (size_t i = 0; i < TD_COUNT(formats); i++) {
        *likelihood = formats[i]->recognize(head);
        if (*likelihood)
            return formats[i];
    }
    return NULL;
}
