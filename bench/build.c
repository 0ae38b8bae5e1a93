/* Behaves as a parallel build does: build JOBS runs that many short processes, eight at a time. Each starts this
 * program anew, and works through a deep recursion that is its own, as a compiler does. Build it with frame pointers.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { AT_ONCE = 8, DEEPEST = 100, STEPS = 1500, WORK = 2000 };

static uint64_t state;
static volatile uint64_t steps;

static unsigned pick(unsigned limit)
{
    state = state * UINT64_C(6364136223846793005) + 1;
    return (unsigned)(state >> 33) % limit;
}

static void (*const rules[64])(int depth);

/* Each rule leads to one of four others. The odds of going deeper keep the depth around 60. */
#define RULE(n) \
    static __attribute__((noinline)) void rule_##n(int depth) \
    { \
        for (volatile int i = 0; i < WORK; i++) { \
        } \
        steps++; \
        while (steps < STEPS && depth < DEEPEST && pick(120) >= (unsigned)depth) \
            rules[((n)*5 + pick(1 + pick(4))) % 64](depth + 1); \
    }
#define NAME(n) rule_##n,
#define EIGHT(make, n) make(n##0) make(n##1) make(n##2) make(n##3) make(n##4) make(n##5) make(n##6) make(n##7)
#define ALL(make) \
    EIGHT(make, 1) \
    EIGHT(make, 2) EIGHT(make, 3) EIGHT(make, 4) EIGHT(make, 5) EIGHT(make, 6) EIGHT(make, 7) EIGHT(make, 8)

ALL(RULE)

static void (*const rules[64])(int depth) = {ALL(NAME)};

int main(int argc, char **argv)
{
    if (argc == 3) {
        state = strtoull(argv[2], NULL, 10);
        rules[0](0);
        return 0;
    }
    for (long job = 0, jobs = argc == 2 ? strtol(argv[1], NULL, 10) : 0; job < jobs; job++) {
        char number[32];
        snprintf(number, sizeof number, "%ld", job);
        if (job >= AT_ONCE)
            wait(NULL);
        if (fork() == 0) {
            execl(argv[0], argv[0], "compile", number, (char *)NULL);
            _exit(1);
        }
    }
    while (wait(NULL) > 0) {
    }
    return 0;
}
