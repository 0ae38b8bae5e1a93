#include "query/bins.h"

int64_t td_bins_edge(struct td_bins bins, size_t index)
{
    return bins.span.start_ns + td_scale(td_span_length(bins.span), (int64_t)index, (int64_t)bins.count);
}

size_t td_bins_index(struct td_bins bins, int64_t time_ns)
{
    int64_t count = (int64_t)bins.count, length_ns = TD_MAX(td_span_length(bins.span), 1);
    int64_t index = TD_CLAMP(td_scale(time_ns - bins.span.start_ns, count, length_ns), 0, count - 1);
    return (size_t)index + (index + 1 < count && td_bins_edge(bins, (size_t)index + 1) <= time_ns);
}

/* The least of 1, 2, 5, 10, 20 and so on that is at least `least`. */
static int64_t round_step(int64_t least)
{
    int64_t decade = 1;
    while (decade * 5 < least)
        decade *= 10;
    return decade >= least ? decade : decade * 2 >= least ? decade * 2 : decade * 5;
}

void td_bins_add_axis(struct td_bins bins, int64_t wall_start_ns, struct td_text *text)
{
    int64_t bin_ns = TD_CLAMP(td_span_length(bins.span) / (int64_t)bins.count, 1, TD_TIME_MAX / 32);
    int64_t step_ns = round_step(bin_ns * (td_decimals_for(bin_ns * 8) + (wall_start_ns == TD_NULL ? 7 : 12)));
    int64_t phase_ns = wall_start_ns == TD_NULL ? 0 : wall_start_ns % step_ns;
    int decimals = 0;
    for (int64_t unit = TD_SECOND; unit > step_ns; unit /= 10)
        decimals++;

    size_t start = text->length;
    for (int64_t time_ns = (bins.span.start_ns + phase_ns + step_ns - 1) / step_ns * step_ns - phase_ns;
         time_ns < bins.span.end_ns; time_ns += step_ns) {
        size_t before = text->length, column = start + td_bins_index(bins, time_ns);
        if (before > start && column <= before)
            continue;
        td_text_repeat(text, " ", column - before);
        td_text_add_time(text, time_ns, decimals, wall_start_ns);
        td_text_add(text, wall_start_ns == TD_NULL ? " s" : "");
        if (text->length > start + bins.count)
            td_text_truncate(text, before);
    }
}
