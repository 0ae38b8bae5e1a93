#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_cause(struct td_error *err, const char *cause)
{
    size_t used = strlen(err->message);
    snprintf(err->message + used, sizeof err->message - used, ": %s", cause);
}

void td_error_set(struct td_error *err, enum td_error_code code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    err->code = code;
}

void td_error_set_errno(struct td_error *err, const char *format, ...)
{
    const char *cause = strerror(errno);
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    append_cause(err, cause);
    err->code = TD_ERR_SYSTEM;
}

void td_error_prefix(struct td_error *err, const char *format, ...)
{
    const struct td_error inner = *err;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    append_cause(err, inner.message);
}
