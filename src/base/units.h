/* base/units.h: times and counts, as people type and read them. Integer arithmetic, so no digit is lost. */
#ifndef TD_BASE_UNITS_H
#define TD_BASE_UNITS_H

#include "base/text.h"

#include <time.h>

#define TD_US INT64_C(1000)
#define TD_MS INT64_C(1000000)
#define TD_SECOND INT64_C(1000000000)
/* No trace is longer (nine years), so sums and differences of a few times cannot overflow. */
#define TD_TIME_MAX (INT64_C(1) << 58)

/* Parses "1.5", "250ms" or "-3 us" to nanoseconds. A bare number is seconds. */
bool td_parse_duration(const char *text, int64_t *ns);
/* Parses a decimal number, or a hexadecimal one after "0x". Values past INT64_MAX wrap, as addresses do. */
bool td_parse_integer(const char *text, int64_t *value);

/* Parses "500M" or "1.5 GB" to bytes, in powers of 1000; "2GiB" in powers of 1024. Only 0 needs no unit. */
bool td_parse_size(const char *text, int64_t *bytes);

/* "12 kB", "1.5 GB" */
void td_text_add_size(struct td_text *text, int64_t bytes);
/* "2024-03-01 12:00:05", in local time, from nanoseconds since 1970; with ".123 +0100" if `is_exact`. */
void td_text_add_date(struct td_text *text, int64_t ns, bool is_exact);
/* A time within a trace: seconds; or "12:00:05.123" in local time, unless `wall_start_ns` is TD_NULL. */
void td_text_add_time(struct td_text *text, int64_t ns, int decimals, int64_t wall_start_ns);
/* "1,234,567" */
void td_text_add_count(struct td_text *text, int64_t count);
/* "870 ns", "174.9 us", "1,303.5 ms", "120.4 s" */
void td_text_add_duration(struct td_text *text, int64_t ns);
/* Seconds, rounded to `decimals` (0 to 9) places, with no unit. */
void td_text_add_seconds(struct td_text *text, int64_t ns, int decimals);
/* The decimals, at least 3, that tell apart two times `step_ns` apart. */
int td_decimals_for(int64_t step_ns);

/* value * numerator / denominator, without overflow on the way. Saturates. */
int64_t td_scale(int64_t value, int64_t numerator, int64_t denominator);
int64_t td_timespec_ns(struct timespec time);
int64_t td_monotonic_ns(void);

/* Saturates, and never yields TD_NULL. */
static inline int64_t td_add(int64_t a, int64_t b)
{
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum) || sum == TD_NULL)
        return b < 0 ? -INT64_MAX : INT64_MAX;
    return sum;
}

#endif
