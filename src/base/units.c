#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <strings.h>
#include <time.h>

__extension__ typedef __int128 wide_int;

static const struct {
    const char *name;
    int64_t ns;
} time_units[] = {
    {"", TD_SECOND}, {"s", TD_SECOND}, {"ms", TD_MS},           {"us", TD_US},
    {"µs", TD_US},   {"ns", 1},        {"min", 60 * TD_SECOND}, {"h", 3600 * TD_SECOND},
};

bool td_parse_duration(const char *text, int64_t *ns)
{
    enum { MAX_DIGITS = 24 };
    wide_int mantissa = 0, divisor = 1;
    int digits = 0;
    bool negative = *text == '-', past_point = false;

    for (text += negative; isdigit((unsigned char)*text) || (*text == '.' && !past_point); text++) {
        if (*text == '.') {
            past_point = true;
            continue;
        }
        if (++digits > MAX_DIGITS)
            return false;
        mantissa = mantissa * 10 + (*text - '0');
        divisor *= past_point ? 10 : 1;
    }
    text += strspn(text, " ");
    for (size_t i = 0; digits && i < TD_COUNT(time_units); i++) {
        if (strcasecmp(text, time_units[i].name) != 0)
            continue;
        wide_int value = (mantissa * time_units[i].ns + divisor / 2) / divisor;
        if (value > INT64_MAX)
            return false;
        *ns = (int64_t)(negative ? -value : value);
        return true;
    }
    return false;
}

bool td_parse_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = (int64_t)strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return end != text && !*end && !errno;
}

static uint64_t add_sign(struct td_text *text, int64_t value)
{
    if (value >= 0)
        return (uint64_t)value;
    td_text_add(text, "-");
    return -(uint64_t)value;
}

static void add_grouped(struct td_text *text, uint64_t value)
{
    uint64_t unit = 1;
    while (value / unit >= 1000)
        unit *= 1000;
    td_text_add_decimal(text, value / unit);
    while ((unit /= 1000) != 0)
        td_text_printf(text, ",%03" PRIu64, value / unit % 1000);
}

void td_text_add_count(struct td_text *text, int64_t count)
{
    add_grouped(text, add_sign(text, count));
}

void td_text_add_duration(struct td_text *text, int64_t ns)
{
    /* Milliseconds reach far, so that the waits in one column compare at a glance. */
    static const struct {
        uint64_t ns, tenths_limit;
        const char *name;
    } steps[] = {{TD_US, 10000, "us"}, {TD_MS, 100000, "ms"}, {TD_SECOND, UINT64_MAX, "s"}};
    uint64_t size = add_sign(text, ns);

    if (size < TD_US) {
        td_text_printf(text, "%" PRIu64 "%s", size, size ? " ns" : "");
        return;
    }
    for (size_t i = 0; i < TD_COUNT(steps); i++) {
        uint64_t tenths = (size + steps[i].ns / 20) / (steps[i].ns / 10);
        if (tenths < steps[i].tenths_limit) {
            add_grouped(text, tenths / 10);
            td_text_append(text, (const char[]){'.', (char)('0' + tenths % 10), ' '}, 3);
            td_text_add(text, steps[i].name);
            return;
        }
    }
}

void td_text_add_seconds(struct td_text *text, int64_t ns, int decimals)
{
    uint64_t per_second = 1;
    for (int i = 0; i < decimals; i++)
        per_second *= 10;
    uint64_t step = (uint64_t)TD_SECOND / per_second, steps = (add_sign(text, ns) + step / 2) / step;

    td_text_add_decimal(text, steps / per_second);
    if (decimals) { /* a leading 1 keeps the zeros, and gives way to the point */
        td_text_add_decimal(text, per_second + steps % per_second);
        text->bytes[text->length - (size_t)decimals - 1] = '.';
    }
}

int td_decimals_for(int64_t step_ns)
{
    int decimals = 3;
    for (int64_t unit = TD_MS; unit > step_ns && unit > 1; unit /= 10)
        decimals++;
    return decimals;
}

int64_t td_scale(int64_t value, int64_t numerator, int64_t denominator)
{
    int64_t product;
    if (!__builtin_mul_overflow(value, numerator, &product) && product != INT64_MIN)
        return product / denominator;
    wide_int scaled = (wide_int)value * numerator / denominator;
    return (int64_t)TD_CLAMP(scaled, -INT64_MAX, INT64_MAX);
}

int64_t td_monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * TD_SECOND + now.tv_nsec;
}

int64_t td_timespec_ns(struct timespec time)
{
    return td_add(td_scale(time.tv_sec, TD_SECOND, 1), time.tv_nsec);
}

bool td_parse_size(const char *text, int64_t *bytes)
{
    static const char prefixes[] = "kmgt";
    char *end;
    double size = strtod(text, &end);
    bool has_number = end > text;
    end += strspn(end, " ");
    const char *prefix = *end ? strchr(prefixes, *end | ' ') : NULL;
    bool has_unit = *end, is_binary = prefix && (end[1] | ' ') == 'i';
    for (const char *step = prefixes; prefix && step <= prefix; step++)
        size *= is_binary ? 1024 : 1000;
    end += (prefix != NULL) + is_binary;
    end += (*end | ' ') == 'b';
    if (!has_number || *end || (size > 0 && !has_unit) || !(size >= 0 && size < (double)TD_TIME_MAX))
        return false;
    *bytes = (int64_t)size;
    return true;
}

void td_text_add_size(struct td_text *text, int64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    double size = (double)bytes;
    for (; size >= 999.5 && unit + 1 < TD_COUNT(units); unit++)
        size /= 1000;
    td_text_printf(text, "%.*f %s", unit && size < 9.95, size, units[unit]);
}

void td_text_add_time(struct td_text *text, int64_t ns, int decimals, int64_t wall_start_ns)
{
    int64_t wall_ns = wall_start_ns == TD_NULL ? -1 : td_add(wall_start_ns, ns);
    struct tm local;
    if (wall_ns < 0 || !localtime_r(&(time_t){(time_t)(wall_ns / TD_SECOND)}, &local)) {
        td_text_add_seconds(text, ns, decimals);
        return;
    }
    td_text_printf(text, "%02d:%02d:%02d.%09d", local.tm_hour, local.tm_min, local.tm_sec, (int)(wall_ns % TD_SECOND));
    td_text_truncate(text, text->length - (size_t)(decimals ? 9 - decimals : 10));
}

void td_text_add_date(struct td_text *text, int64_t ns, bool is_exact)
{
    time_t seconds = (time_t)(ns / TD_SECOND);
    struct tm local;
    char day[64], zone[16];
    if (ns < 0 || !localtime_r(&seconds, &local) || !strftime(day, sizeof day, "%Y-%m-%d %H:%M:%S", &local) ||
        !strftime(zone, sizeof zone, "%z", &local))
        return;
    td_text_add(text, day);
    if (is_exact)
        td_text_printf(text, ".%03d %s", (int)(ns % TD_SECOND / TD_MS), zone);
}
