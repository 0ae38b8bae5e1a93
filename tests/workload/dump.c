/* Writes its own registers and stack as perf would, from a signal handler under libc: dump FILE
 * The file has the 24 registers that perf numbers, and then the stack. The maps go to stdout. For x86-64, with
 * _GNU_SOURCE. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#if defined(__x86_64__)
static FILE *out;
static const char *top;
static volatile int calls;

static __attribute__((noinline)) void capture(void)
{
    ucontext_t context;
    getcontext(&context);
    const greg_t *now = context.uc_mcontext.gregs;
    const greg_t registers[24] = {[1] = now[REG_RBX],  [6] = now[REG_RBP], now[REG_RSP], now[REG_RIP],
                                  [20] = now[REG_R12], now[REG_R13],       now[REG_R14], now[REG_R15]};
    const char *bottom = top - ((greg_t)top - now[REG_RSP]);
    fwrite(registers, sizeof registers, 1, out);
    fwrite(bottom, 1, (size_t)(top - bottom), out);
    calls++;
}

static inline __attribute__((always_inline)) void folded_in(void)
{
    capture();
    calls++;
}

static void on_signal(int number)
{
    folded_in();
    calls += number;
}

static int compare(const void *a, const void *b)
{
    raise(SIGUSR1);
    return *(const int *)a - *(const int *)b;
}

int main(int argc, char **argv)
{
    int pair[] = {2, 1};
    FILE *maps = fopen("/proc/self/maps", "r");
    top = (const char *)argv;
    out = argc == 2 ? fopen(argv[1], "w") : NULL;
    if (!out || !maps)
        exit(1);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    qsort(pair, 2, sizeof *pair, compare);
    for (int c; (c = getc(maps)) != EOF;)
        putchar(c);
    return fclose(out) | fclose(maps);
}
#else
int main(void)
{
    return 1;
}
#endif
