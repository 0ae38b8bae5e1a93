/* Writes one made-up Windows trace twice, plain and compressed: make_etl MEGABYTES PLAIN COMPRESSED
 *
 * Eight CPUs run 400 threads, with the wakes, switches, samples, DPCs and stacks of a wait analysis. It prints what
 * its own clock says of each thread: "TID SWITCHES RUN_NS", counting the runs that began and ended in the trace. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CPUS = 8, THREADS = 400, THREADS_PER_PROCESS = 10, STACKS = 5000, BUFFER_SIZE = 64 << 10, HEADER_SIZE = 72 };
enum { TICK_NS = 100, SAMPLE_TICKS = 1250, LONGEST_RECORD = 1024, WINDOW = 8192, SHORTEST_MATCH = 3 };

#define KERNEL_BASE UINT64_C(0xfffff80000000000)
#define PROGRAM_BASE UINT64_C(0x7ff600000000)

struct bytes {
    uint8_t at[BUFFER_SIZE * 2];
    size_t size;
};

static struct cpu {
    struct bytes buffer;
    uint32_t thread; /* 0 for idle */
    uint64_t since, until, next_sample;
} cpus[CPUS];

static struct {
    uint64_t runs, run_ticks, free_at;
} threads[THREADS + 1];

static FILE *plain, *packed;
static uint64_t events, seed = 1;
static uint32_t buffers;

static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    return value ^ value >> 29;
}

static uint32_t pick(uint32_t limit)
{
    return (uint32_t)(mix(++seed) % limit);
}

static void set(struct bytes *out, size_t offset, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        out->at[offset + i] = (uint8_t)(i < sizeof value ? value >> 8 * i : 0);
}

static void put(struct bytes *out, uint64_t value, size_t size)
{
    set(out, out->size, value, size);
    out->size += size;
}

static void put_text(struct bytes *out, const char *text, size_t unit)
{
    do
        put(out, (uint8_t)*text, unit);
    while (*text++);
}

static void put_match(struct bytes *out, size_t distance, size_t length, size_t *nibble_at)
{
    size_t extra = length - SHORTEST_MATCH, nibble = extra < 7 + 15 ? extra - 7 : 15;
    put(out, (distance - 1) << 3 | (extra < 7 ? extra : 7), 2);
    if (extra < 7)
        return;
    if (*nibble_at)
        out->at[*nibble_at] |= (uint8_t)(nibble << 4);
    else
        put(out, nibble, 1);
    *nibble_at = *nibble_at ? 0 : out->size - 1;
    if (extra >= 7 + 15 + 255)
        put(out, extra << 8 | 255, 3);
    else if (extra >= 7 + 15)
        put(out, extra - 7 - 15, 1);
}

/* Plain LZ77 of [MS-XCA], greedy. */
static void compress(const struct bytes *in, struct bytes *out)
{
    uint16_t seen[1 << 13] = {0};
    size_t flags_at = out->size, nibble_at = 0, items = 0;
    uint64_t flags = 0;
    put(out, 0, 4);
    for (size_t at = HEADER_SIZE, length; at < in->size; at += length) {
        uint32_t word;
        memcpy(&word, in->at + at, sizeof word);
        uint16_t *slot = &seen[word * UINT32_C(2654435761) >> 19];
        size_t from = *slot;
        *slot = (uint16_t)at;
        for (length = 0;
             from && at - from <= WINDOW && at + length < in->size && in->at[from + length] == in->at[at + length];)
            length++;
        flags = flags << 1 | (length >= SHORTEST_MATCH);
        if (length >= SHORTEST_MATCH)
            put_match(out, at - from, length, &nibble_at);
        else
            put(out, in->at[at], length = 1);
        if (++items % 32 == 0) {
            set(out, flags_at, flags, 4);
            flags_at = out->size;
            put(out, 0, 4);
        }
    }
    set(out, flags_at, ((flags + 1) << (32 - items % 32)) - 1, 4);
}

static void write_buffer(struct bytes *buffer, size_t cpu, bool is_first)
{
    static struct bytes small;
    memset(buffer->at + buffer->size, 0xff, BUFFER_SIZE - buffer->size);
    set(buffer, 0, BUFFER_SIZE, HEADER_SIZE);
    set(buffer, 40, cpu, 2);
    set(buffer, 44, 3, 4);
    set(buffer, 48, buffer->size, 4);
    set(buffer, 52, is_first ? 0x40020 : 0x20, 4);
    fwrite(buffer->at, BUFFER_SIZE, 1, plain);

    memcpy(small.at, buffer->at, small.size = is_first ? BUFFER_SIZE : HEADER_SIZE);
    if (!is_first) {
        compress(buffer, &small);
        set(&small, 0, small.size, 4);
        set(&small, 52, 0x60, 2);
    }
    fwrite(small.at, small.size, 1, packed);
    buffer->size = HEADER_SIZE;
    buffers++;
}

static uint32_t tid_of(uint32_t thread)
{
    return thread ? 10000 + 4 * thread : 0;
}

static uint32_t pid_of(uint32_t thread)
{
    return thread ? 100 + 4 * ((thread - 1) / THREADS_PER_PROCESS) : 0;
}

static size_t record_start;

/* A system record names its thread; a perfinfo record is shorter. */
static struct bytes *begin(size_t cpu, uint64_t now, uint16_t hook, uint8_t version, bool is_system)
{
    struct bytes *out = &cpus[cpu].buffer;
    record_start = out->size;
    put(out, (uint64_t)hook << 48 | (is_system ? 0xc0020000 : 0xc0110000) | version, 8);
    if (is_system)
        put(out, (uint64_t)pid_of(cpus[cpu].thread) << 32 | tid_of(cpus[cpu].thread), 8);
    put(out, now, is_system ? 16 : 8);
    return out;
}

static void end(size_t cpu)
{
    struct bytes *out = &cpus[cpu].buffer;
    set(out, record_start + 4, out->size - record_start, 2);
    put(out, 0, -out->size % 8);
    if (out->size > BUFFER_SIZE - LONGEST_RECORD)
        write_buffer(out, cpu, false);
    events++;
}

/* Stacks with close numbers share their outer frames, and low numbers are the common ones. */
static uint64_t frame_of(uint64_t base, uint32_t stack, uint32_t depth)
{
    return base + mix((stack >> depth / 2) * 64 + depth + 1) % 0x100000;
}

static void add_stack(size_t cpu, uint64_t now, uint64_t base, uint32_t stack, uint32_t depth)
{
    struct bytes *out = begin(cpu, now, 0x1820, 2, false);
    put(out, now, 8);
    put(out, (uint64_t)tid_of(cpus[cpu].thread) << 32 | pid_of(cpus[cpu].thread), 8);
    for (uint32_t i = 0; i < depth; i++)
        put(out, frame_of(base, stack, i), 8);
    end(cpu);
}

static void add_both_stacks(size_t cpu, uint64_t now, uint32_t kind)
{
    uint32_t stack = pick(1 + pick(1 + pick(STACKS)));
    add_stack(cpu, now, KERNEL_BASE, kind * STACKS + stack % 16, 7);
    add_stack(cpu, now, PROGRAM_BASE, stack, 12 + stack % 16);
}

static void add_image(uint32_t pid, uint64_t base, const char *path)
{
    struct bytes *out = begin(0, 0, 0x1403, 2, true);
    put(out, base, 8);
    put(out, 0x100000, 8);
    put(out, pid, 40);
    put_text(out, path, 2);
    end(0);
}

static void add_process(uint32_t pid)
{
    char name[32];
    snprintf(name, sizeof name, "service%" PRIu32 ".exe", pid);
    struct bytes *out = begin(0, 0, 0x0303, 3, true);
    put(out, 0, 8);
    put(out, pid, 28);
    put_text(out, name, 1);
    put_text(out, name, 2);
    end(0);
    add_image(pid, PROGRAM_BASE, name);
}

static void add_beginning(void)
{
    struct bytes *out = begin(0, 0, 0x0000, 2, true);
    put(out, BUFFER_SIZE | UINT64_C(0x0501000a) << 32, 8);
    put(out, 19041 | (uint64_t)CPUS << 32, 248);
    put(out, 1000000000 / TICK_NS, 8);
    put(out, UINT64_C(133500000000000000), 8);
    put(out, 1, 12);
    end(0);
    write_buffer(out, 0, true);

    put(begin(0, 0, 0x0f49, 2, false), (uint64_t)SAMPLE_TICKS << 32, 12);
    end(0);
    add_image(0, KERNEL_BASE, "ntoskrnl.exe");
    for (uint32_t thread = 1; thread <= THREADS; thread++) {
        if (thread % THREADS_PER_PROCESS == 1)
            add_process(pid_of(thread));
        put(begin(0, 0, 0x0503, 3, true), (uint64_t)tid_of(thread) << 32 | pid_of(thread), 72);
        end(0);
    }
}

static void add_tick(size_t cpu, uint64_t now)
{
    uint32_t stack = pick(1 + pick(1 + pick(STACKS)));
    struct bytes *out = begin(cpu, now, 0x0f2e, 2, false);
    put(out, frame_of(PROGRAM_BASE, stack, 0), 8);
    put(out, tid_of(cpus[cpu].thread) | UINT64_C(1) << 32, 8);
    end(cpu);
    add_stack(cpu, now, PROGRAM_BASE, stack, 12 + stack % 16);
    put(begin(cpu, now, 0x0f44, 2, false), now - pick(10), 8);
    put(out, frame_of(KERNEL_BASE, pick(8), 0), 8);
    end(cpu);
}

/* The running thread wakes another, and blocks. */
static void add_handover(size_t cpu, uint64_t now)
{
    uint32_t old = cpus[cpu].thread, next;
    do
        next = 1 + pick(THREADS);
    while (threads[next].free_at >= now);
    if (old) {
        put(begin(cpu, now, 0x0532, 2, true), tid_of(next) | UINT64_C(1) << 32, 8);
        end(cpu);
        add_both_stacks(cpu, now, 0);
    }
    now += 3;
    struct bytes *out = begin(cpu, now, 0x0524, 2, false);
    put(out, (uint64_t)tid_of(old) << 32 | tid_of(next), 8);
    put(out, UINT64_C(0x05000600000808), 16);
    end(cpu);

    threads[old].runs++;
    threads[old].run_ticks += now - cpus[cpu].since;
    threads[old].free_at = now;
    threads[next].free_at = UINT64_MAX;
    cpus[cpu].thread = next;
    cpus[cpu].since = now;
    cpus[cpu].until = now + 20 + pick(1 + pick(3000));
    add_both_stacks(cpu, now, 1);
}

static void step(void)
{
    size_t cpu = 0;
    for (size_t i = 1; i < CPUS; i++)
        cpu = cpus[i].until < cpus[cpu].until ? i : cpu;
    for (struct cpu *state = &cpus[cpu]; state->next_sample < state->until; state->next_sample += SAMPLE_TICKS)
        if (state->thread && state->next_sample > state->since + 10)
            add_tick(cpu, state->next_sample);
    add_handover(cpu, cpus[cpu].until);
}

int main(int argc, char **argv)
{
    if (argc != 4 || !(plain = fopen(argv[2], "wb")) || !(packed = fopen(argv[3], "wb"))) {
        fputs("usage: make_etl MEGABYTES PLAIN COMPRESSED\n", stderr);
        return 2;
    }
    for (size_t cpu = 0; cpu < CPUS; cpu++) {
        cpus[cpu].buffer.size = HEADER_SIZE;
        cpus[cpu].until = 100 + cpu;
    }
    add_beginning();
    for (uint64_t wanted = strtoull(argv[1], NULL, 10) * 1000000; (uint64_t)buffers * BUFFER_SIZE < wanted;)
        step();
    for (size_t cpu = 0; cpu < CPUS; cpu++)
        write_buffer(&cpus[cpu].buffer, cpu, false);

    printf("%" PRIu64 " events\n", events);
    for (uint32_t thread = 1; thread <= THREADS; thread++)
        printf("%" PRIu32 " %" PRIu64 " %" PRIu64 "\n", tid_of(thread), threads[thread].runs,
               threads[thread].run_ticks * TICK_NS);
    return fclose(plain) != 0 || fclose(packed) != 0;
}
