/* What the unit tests share. Random ones are seeded, and checked against plain loops. */
#ifndef TD_TESTS_TESTING_H
#define TD_TESTS_TESTING_H

#include "base/map.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline uint64_t next_random(void)
{
    static uint64_t seed;
    return td_scramble(td_scramble(++seed));
}

#endif
