/* What the workloads share: timing, threads, and the truth that they write down. Each includes this once. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <arpa/inet.h>
#include <inttypes.h>
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NAMED __attribute__((noinline, unused))
#define MS INT64_C(1000000)

struct actor {
    int pid, tid;
    const char *function;
};

/* Shared by all processes. chain[0] is the victim, and chain[n + 1] wakes chain[n]. */
static struct truth {
    _Atomic int64_t hang_start_ns, hang_end_ns;
    struct actor chain[3], culprit, bystander;
} * truth;

static inline void require(bool ok, const char *what)
{
    if (!ok) {
        perror(what);
        _exit(1);
    }
}

static inline int64_t now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static inline void raise_loopback(void)
{
    struct ifreq loopback = {.ifr_name = "lo"};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    require(ioctl(fd, SIOCGIFFLAGS, &loopback) == 0, "lo");
    if (!(loopback.ifr_flags & IFF_UP)) {
        loopback.ifr_flags |= IFF_UP;
        require(ioctl(fd, SIOCSIFFLAGS, &loopback) == 0, "lo up");
    }
    close(fd);
}

/* Inlined, so that the samples land in the caller. */
static inline __attribute__((always_inline)) void compute(int ms)
{
    for (int64_t deadline = now_ns() + ms * MS; now_ns() < deadline;)
        for (volatile int i = 0; i < 20000; i++) {
        }
}

static inline void enter(struct actor *actor, const char *function)
{
    *actor = (struct actor){getpid(), gettid(), function};
}

static NAMED void pause_ms(unsigned ms)
{
    require(usleep(ms * 1000) == 0, "usleep");
}

static NAMED void send_byte(int fd)
{
    require(write(fd, "x", 1) == 1, "write");
}

static NAMED void receive_byte(int fd)
{
    char byte;
    require(read(fd, &byte, 1) == 1, "read");
}

static inline pid_t start_process(const char *name, void (*body)(void))
{
    pid_t pid = fork();
    require(pid >= 0, "fork");
    if (pid == 0) {
        prctl(PR_SET_NAME, name);
        body();
        _exit(0);
    }
    return pid;
}

static NAMED void release(pthread_mutex_t *mutex)
{
    require(pthread_mutex_unlock(mutex) == 0, "unlock");
}

static NAMED void acquire(pthread_mutex_t *mutex)
{
    require(pthread_mutex_lock(mutex) == 0, "lock");
}

static inline void keep_to_cpu_1(void)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(1, &set);
    require(sched_setaffinity(0, sizeof set, &set) == 0, "sched_setaffinity");
}

struct launch {
    const char *name;
    void (*body)(void);
};

static inline void *run_thread(void *argument)
{
    const struct launch *launch = argument;
    prctl(PR_SET_NAME, launch->name);
    launch->body();
    return NULL;
}

static inline void start_thread(const char *name, void (*body)(void))
{
    static struct launch launches[8];
    static size_t count;
    pthread_t thread;
    launches[count] = (struct launch){name, body};
    require(pthread_create(&thread, NULL, run_thread, &launches[count++]) == 0, "pthread_create");
}

static inline void share_truth(void)
{
    truth = mmap(NULL, sizeof *truth, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(truth != MAP_FAILED, "mmap");
}

static inline void print_actor(FILE *out, const char *before, const struct actor *actor)
{
    fprintf(out, "%s{\"pid\": %d, \"tid\": %d, \"function\": \"%s\"}", before, actor->pid, actor->tid,
            actor->function ? actor->function : "");
}

/* `kind` is the cause that is right, or "" for a healthy run. Returns an exit status. */
static inline int write_truth(const char *path, const char *kind)
{
    FILE *out = path ? fopen(path, "w") : stdout;
    int64_t start_ns = truth->hang_start_ns, end_ns = truth->hang_end_ns;
    size_t last = truth->chain[2].tid ? 2 : truth->chain[1].tid != 0;

    require(out != NULL, "fopen");
    fprintf(out,
            "{\"kind\": \"%s\", \"hang\": {\"start_ns\": %" PRId64 ", \"end_ns\": %" PRId64 ", \"ms\": %" PRId64 "}",
            kind, start_ns, end_ns, (end_ns - start_ns) / MS);
    print_actor(out, ",\n \"victim\": ", &truth->chain[0]);
    print_actor(out, ",\n \"culprit\": ", truth->culprit.tid ? &truth->culprit : &truth->chain[last]);
    if (truth->bystander.tid)
        print_actor(out, ",\n \"bystander\": ", &truth->bystander);
    for (size_t i = 0; i <= last; i++)
        print_actor(out, i ? ",\n  " : ",\n \"chain\": [\n  ", &truth->chain[i]);
    fputs("]}\n", out);
    return fclose(out) != 0;
}

#endif
