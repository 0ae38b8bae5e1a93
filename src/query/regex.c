#include "query/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <stdatomic.h>

enum { MATCH_LIMIT = 1000000 };

struct td_regex {
    pcre2_code *code;
    pcre2_match_context *limits;
    pcre2_match_data *scratch[TD_MAX_WORKERS];
    atomic_bool gave_up;
};

static bool has_capital(const char *pattern)
{
    for (; *pattern; pattern++) {
        if (isupper((unsigned char)*pattern))
            return true;
        pattern += *pattern == '\\' && pattern[1]; /* \S and the like are no letters */
    }
    return false;
}

struct td_regex *td_regex_new(const char *pattern, bool smart_case, size_t *error_at, struct td_error *err)
{
    uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | (smart_case && !has_capital(pattern) ? PCRE2_CASELESS : 0);
    int problem;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options, &problem, error_at, NULL);
    if (!code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(problem, message, sizeof message);
        td_error_set(err, TD_ERR_USAGE, "bad pattern: %s", (const char *)message);
        return NULL;
    }
    struct td_regex *regex = td_alloc(1, sizeof *regex);
    regex->code = code;
    regex->limits = pcre2_match_context_create(NULL);
    if (regex->limits)
        pcre2_set_match_limit(regex->limits, MATCH_LIMIT);
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    return regex;
}

void td_regex_free(struct td_regex *regex)
{
    if (!regex)
        return;
    for (size_t i = 0; i < TD_MAX_WORKERS; i++)
        pcre2_match_data_free(regex->scratch[i]);
    pcre2_match_context_free(regex->limits);
    pcre2_code_free(regex->code);
    free(regex);
}

bool td_regex_matches(struct td_regex *regex, size_t worker, const char *text)
{
    if (regex->gave_up)
        return false;
    if (!regex->scratch[worker])
        regex->scratch[worker] = pcre2_match_data_create(1, NULL);
    int found = pcre2_match(regex->code, (PCRE2_SPTR)text, strlen(text), 0, 0, regex->scratch[worker], regex->limits);
    if (found < PCRE2_ERROR_NOMATCH)
        regex->gave_up = true;
    return found >= 0;
}

bool td_regex_check(const struct td_regex *regex, struct td_error *err)
{
    return !regex || !regex->gave_up || td_fail(err, TD_ERR_USAGE, "the pattern takes too many steps; make it simpler");
}
