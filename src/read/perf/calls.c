#include "read/perf/reader.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <seccomp.h>
#include <stdio.h>

enum { LAST_ERRNO = 4095, PAGE_BYTES = 4096, MAPS_NO_FILE = 0x20, FIRST_RESTART = 512 };

enum effect {
    ON_FILE = 1 << 0,     /* it is a row of `files` */
    ON_FD = 1 << 1,       /* its first argument is the descriptor that it works on */
    MOVES_BYTES = 1 << 2, /* and returns how many */
    AT_OFFSET = 1 << 3,   /* which is its fourth argument */
    GIVES_FD = 1 << 4,    /* for its path */
    CLOSES = 1 << 5,
    CLOSES_MANY = 1 << 6,
    MAPS = 1 << 7,
    UNMAPS = 1 << 8,
    REMAPS = 1 << 9,
    MOVES_BREAK = 1 << 10,
    EXECUTES = 1 << 11,
};

/* Each name has a space on both sides. */
static const struct {
    uint32_t effects;
    const char *names;
} known_calls[] = {
    {ON_FILE | GIVES_FD, " open openat openat2 creat "},
    {ON_FILE | ON_FD | MOVES_BYTES, " read write readv writev sendfile sendfile64 splice copy_file_range "},
    {ON_FILE | ON_FD | MOVES_BYTES | AT_OFFSET, " pread64 pwrite64 preadv pwritev preadv2 pwritev2 "},
    {ON_FILE | ON_FD | CLOSES, " close "},
    {ON_FILE | ON_FD,
     " fsync fdatasync syncfs sync_file_range fallocate ftruncate ftruncate64 flock fstat fstat64 fstatfs fchmod "
     "fchown getdents getdents64 lseek _llseek readahead fadvise64 fgetxattr fsetxattr "},
    {ON_FILE, " stat stat64 lstat lstat64 newfstatat fstatat64 statx statfs access faccessat faccessat2 readlink "
              "readlinkat unlink "
              "unlinkat rename renameat renameat2 mkdir mkdirat rmdir link linkat symlink symlinkat chmod fchmodat "
              "chown fchownat "
              "truncate utimensat chdir getxattr lgetxattr setxattr sync mount umount2 "},
    {ON_FD | GIVES_FD, " dup dup2 dup3 "},
    {ON_FD | MOVES_BYTES, " sendto recvfrom sendmsg recvmsg "},
    {ON_FD, " ioctl fcntl fcntl64 connect "},
    {CLOSES_MANY, " close_range "},
    {CLOSES_MANY | EXECUTES, " execve execveat "},
    {MAPS, " mmap mmap2 "},
    {UNMAPS, " munmap "},
    {UNMAPS | REMAPS, " mremap "},
    {MOVES_BREAK, " brk "},
};

void td_perf_calls_init(struct td_perf_calls *calls, const char *machine)
{
    const char *name = fnmatch("i?86", machine, 0) == 0 ? "x86" : fnmatch("armv*", machine, 0) == 0 ? "arm" : machine;
    calls->architecture = seccomp_arch_resolve_name(name);
}

void td_perf_calls_fini(struct td_perf_calls *calls)
{
    td_map_fini(&calls->kind_ids);
    td_map_fini(&calls->paths);
    td_vec_free(&calls->kinds);
    td_vec_free(&calls->of_threads);
    td_vec_free(&calls->of_processes);
}

/* A tracepoint of one call has its name, which serves where the machine or the number is unknown. */
static struct td_perf_call_kind make_kind(struct td_perf *perf, const struct td_perf_event *event, int32_t number)
{
    const char *tracepoint = td_interner_get(&perf->builder->strings, event->own_name),
               *own = strchr(tracepoint + strlen("sys_"), '_');
    char *name = perf->calls.architecture && number >= 0
                     ? seccomp_syscall_resolve_num_arch(perf->calls.architecture, number)
                     : NULL;
    if (!name)
        name = own ? td_format("%s", own + 1) : td_format("syscall %" PRId32, number);

    struct td_perf_call_kind kind = {td_builder_text(perf->builder, name), 0};
    char *word = td_format(" %s ", name);
    for (size_t i = 0; i < TD_COUNT(known_calls); i++)
        kind.effects |= strstr(known_calls[i].names, word) ? known_calls[i].effects : 0;
    free(word);
    free(name);
    return kind;
}

static uint32_t kind_of(struct td_perf *perf, const struct td_perf_event *event, int32_t number)
{
    uint32_t *id = td_map_at(&perf->calls.kind_ids, (uint32_t)number);
    if (*id == TD_NONE) {
        *id = (uint32_t)perf->calls.kinds.count;
        td_vec_push(&perf->calls.kinds, make_kind(perf, event, number));
    }
    return *id;
}

static uint32_t status_of(struct td_perf *perf, int64_t result)
{
    static const char *const restarts[] = {"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD",
                                           "ERESTART_RESTARTBLOCK"};
    char unnamed[32];
    if (!perf->calls.success)
        perf->calls.success = td_builder_text(perf->builder, "SUCCESS");
    if (result >= 0 || result < -LAST_ERRNO)
        return perf->calls.success;
    size_t restart = (size_t)-result - FIRST_RESTART;
    const char *name = restart < TD_COUNT(restarts) ? restarts[restart] : strerrorname_np((int)-result);
    snprintf(unnamed, sizeof unnamed, "errno %d", (int)-result);
    return td_builder_text(perf->builder, name ? name : unnamed);
}

/* One end of a call. */
struct moment {
    struct td_perf *perf;
    struct td_site site;
    struct td_perf_call *call;
    uint32_t process, effects;
    struct td_perf_process *owner;
};

static uint64_t key_of_fd(const struct moment *at, uint64_t fd)
{
    return td_hash_add(td_pair(at->process, at->owner->generation), (uint32_t)fd);
}

static void begin_call(struct moment *at, uint32_t kind, uint32_t stack)
{
    struct td_builder *builder = at->perf->builder;
    struct td_perf_call *call = at->call;
    struct td_operation row = td_operation_since(at->site.origin.time_ns, at->site);
    uint32_t path =
        at->effects & ON_FD ? td_map_get(&at->perf->calls.paths, key_of_fd(at, call->arguments[0])) : TD_NONE;
    call->kind = kind + 1;
    row.type = at->perf->calls.kinds.items[kind].name;
    row.stack = call->stack = stack;
    row.path = call->path = path == TD_NONE ? 0 : path;
    call->row = td_operation_begin(builder, TD_SYSCALLS, row.thread, row);
    if (!(at->effects & ON_FILE))
        return;
    row.value = at->effects & ON_FD ? (int32_t)call->arguments[0] : TD_NULL;
    row.offset = at->effects & AT_OFFSET && (int64_t)call->arguments[3] >= 0 ? (int64_t)call->arguments[3] : TD_NULL;
    call->file_row = td_operation_begin(builder, TD_FILES, row.thread, row);
}

static void update_rows(const struct moment *at, struct td_field field, int64_t value)
{
    struct td_table_writer *tables = at->perf->builder->tables;
    td_table_update(&tables[TD_SYSCALLS], at->call->row, field, value);
    if (at->effects & ON_FILE)
        td_table_update(&tables[TD_FILES], at->call->file_row, field, value);
}

static void allocate(const struct moment *at, const char *type, uint64_t address, uint64_t size)
{
    struct td_operation row = td_operation_since(at->site.origin.time_ns, at->site);
    row.type = td_builder_text(at->perf->builder, type);
    row.stack = at->call->stack;
    td_allocation_add(at->perf->builder, TD_MEMORY, (struct td_extent){at->process, TD_ARENA_COMMITTED, address, size},
                      row);
}

static void release(const struct moment *at, uint64_t address, uint64_t size)
{
    if (size)
        td_allocation_free(at->perf->builder, (struct td_extent){at->process, TD_ARENA_COMMITTED, address, size},
                           at->site.origin.time_ns);
}

static uint64_t whole_pages(uint64_t size)
{
    return size + -size % PAGE_BYTES;
}

static void follow_memory(const struct moment *at, uint64_t result)
{
    const uint64_t *arguments = at->call->arguments;
    uint64_t old_break = at->owner->program_break, size = arguments[at->effects & REMAPS ? 2 : 1];
    if (at->effects & UNMAPS)
        release(at, arguments[0], whole_pages(arguments[1]));
    if (at->effects & (MAPS | REMAPS)) {
        release(at, result, whole_pages(size));
        allocate(at,
                 at->effects & REMAPS          ? "mremap"
                 : arguments[3] & MAPS_NO_FILE ? "mmap"
                                               : "mmap file",
                 result, size);
    } else if (at->effects & MOVES_BREAK) {
        if (old_break && result > old_break)
            allocate(at, "brk", old_break, result - old_break);
        else if (old_break)
            release(at, result, old_break - result);
        at->owner->program_break = result;
    } else if (at->effects & EXECUTES) {
        release(at, 0, UINT64_MAX);
        at->owner->program_break = 0;
    }
}

static void follow_descriptors(const struct moment *at, int64_t result)
{
    struct td_perf_calls *calls = &at->perf->calls;
    if (at->effects & GIVES_FD && calls->sees_closes)
        *td_map_at(&calls->paths, key_of_fd(at, (uint64_t)result)) = at->call->path;
    if (at->effects & GIVES_FD && at->effects & ON_FILE)
        td_table_update(&at->perf->builder->tables[TD_FILES], at->call->file_row, TD_OPERATION_FIELD(value), result);
    at->owner->generation += (at->effects & CLOSES_MANY) != 0;
}

static void end_call(const struct moment *at, int64_t result, uint64_t address)
{
    struct td_builder *builder = at->perf->builder;
    const struct td_origin origin = at->site.origin;
    uint32_t status = status_of(at->perf, result);
    td_operation_end(builder, TD_SYSCALLS, origin.thread, origin.time_ns, status);
    td_table_update(&builder->tables[TD_SYSCALLS], at->call->row, TD_OPERATION_FIELD(value), result);
    if (at->effects & ON_FILE)
        td_operation_end(builder, TD_FILES, origin.thread, origin.time_ns, status);
    at->call->kind = 0;
    if (status != at->perf->calls.success)
        return;
    if (at->effects & MOVES_BYTES)
        update_rows(at, TD_OPERATION_FIELD(size), result);
    follow_descriptors(at, result);
    if (at->effects >= MAPS)
        follow_memory(at, address);
}

static struct moment moment_of(struct td_perf *perf, struct td_site site)
{
    struct td_perf_calls *calls = &perf->calls;
    uint32_t process = td_builder_thread(perf->builder, site.origin.thread)->life.process, place = process + 1;
    while (calls->of_threads.count <= site.origin.thread)
        td_vec_push(&calls->of_threads, (struct td_perf_call){.kind = 0});
    while (calls->of_processes.count <= place)
        td_vec_push(&calls->of_processes, (struct td_perf_process){0});
    struct td_perf_call *call = &calls->of_threads.items[site.origin.thread];
    return (struct moment){perf,
                           site,
                           call,
                           process,
                           call->kind ? calls->kinds.items[call->kind - 1].effects : 0,
                           &calls->of_processes.items[place]};
}

/* A return with no call before it, such as a new thread's, makes no row. */
bool td_perf_decode_call(struct td_perf *perf, const struct td_perf_digest *digest, struct td_origin origin)
{
    const struct td_perf_event *event = td_perf_event_of(perf, digest);
    struct td_cursor raw = td_perf_sample_of(perf, digest).raw;
    struct moment at = moment_of(perf, td_perf_site(digest, origin));
    if (event->role == TD_PERF_CALL_PATH) {
        const struct td_cursor path = td_perf_field_text(raw, event->fields[0]);
        if (at.call->kind && !at.call->path)
            update_rows(&at, TD_OPERATION_FIELD(path), at.call->path = td_intern_bytes(&perf->builder->strings, path));
        return !path.overrun;
    }

    int32_t number = (int32_t)td_perf_field_value(&raw, event->fields[0]);
    uint64_t values[TD_PERF_ARGUMENTS];
    for (size_t i = 0; i < TD_PERF_ARGUMENTS; i++)
        values[i] = td_perf_field_value(&raw, event->fields[1 + i]);
    if (raw.overrun)
        return false;

    uint32_t kind = kind_of(perf, event, number);
    if (event->role == TD_PERF_CALL_ENTRY) {
        memcpy(at.call->arguments, values, sizeof values);
        at.effects = perf->calls.kinds.items[kind].effects;
        begin_call(&at, kind, td_perf_stack(perf, digest, origin));
        if (at.effects & CLOSES) /* another thread may be given the number before this call returns */
            td_map_remove(&perf->calls.paths, key_of_fd(&at, values[0]));
    } else if (at.call->kind && (at.call->kind == kind + 1 || number < 0)) { /* sigreturn loses its number */
        end_call(&at, event->fields[1].size == sizeof(int32_t) ? (int32_t)values[0] : (int64_t)values[0], values[0]);
    }
    return true;
}
