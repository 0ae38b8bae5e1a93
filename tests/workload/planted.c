/* More hangs with known causes, and healthy runs, for the scorecard. The command line is that of hangs.c.
 * The victim serves events at uneven times, beside a busy neighbour and an idle pool. Real programs are taken from
 * /opt/real, where scripts/record-fixtures puts them. */
#include "workload.h"

#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>

static pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER, second_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t go, done, work;
static int channel[2];
static atomic_bool flag;

static void blame_me(const char *function)
{
    enter(&truth->culprit, function);
}

static NAMED void await(sem_t *semaphore)
{
    require(sem_wait(semaphore) == 0, "sem_wait");
}

static NAMED void serve_events(int count)
{
    static unsigned seed = 7;
    for (int i = 0; i < count; i++) {
        pause_ms(3 + (unsigned)rand_r(&seed) % 60);
        compute(1 + rand_r(&seed) % 6);
    }
}

static NAMED void serve(void (*slow_handler)(void))
{
    prctl(PR_SET_NAME, "server");
    enter(&truth->chain[0], __func__);
    serve_events(16);
    truth->hang_start_ns = now_ns();
    sem_post(&go);
    slow_handler();
    truth->hang_end_ns = now_ns();
    serve_events(10);
}

static NAMED void crunch_numbers(void)
{
    for (;;)
        compute(10);
}

static NAMED void idle_in_pool(void)
{
    for (;;) {
        await(&work);
        compute(4);
    }
}

static void write_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    require(fd >= 0 && write(fd, text, strlen(text)) >= 0 && close(fd) == 0, path);
}

/* ---- Planted in this program */

static NAMED void lock_in_reverse(void)
{
    blame_me(__func__);
    acquire(&second_lock);
    await(&go);
    pause_ms(20);
    acquire(&first_lock);
}

static NAMED void lock_both(void)
{
    acquire(&first_lock);
    pause_ms(5);
    acquire(&second_lock);
}

static void serve_into_deadlock(void)
{
    serve(lock_both);
}

static void deadlock(void)
{
    start_thread("flusher", lock_in_reverse);
    start_thread("server", serve_into_deadlock);
    while (!truth->hang_start_ns)
        pause_ms(100);
    pause_ms(800);
    truth->hang_end_ns = now_ns();
}

static NAMED void render_report(void)
{
    struct timespec used = {0}, before;
    blame_me(__func__);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &before);
    while ((used.tv_sec - before.tv_sec) * 1000 * MS + used.tv_nsec - before.tv_nsec < 150 * MS) {
        compute(1);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
}

static void quota(void)
{
    mount("none", "/sys/fs/cgroup", "cgroup2", 0, NULL);
    write_file("/sys/fs/cgroup/cgroup.subtree_control", "+cpu");
    mkdir("/sys/fs/cgroup/limited", 0755);
    write_file("/sys/fs/cgroup/limited/cpu.max", "22000 100000");
    write_file("/sys/fs/cgroup/limited/cgroup.procs", "0");
    serve(render_report);
}

static NAMED void publish_late(void)
{
    await(&go);
    pause_ms(550);
    flag = true;
}

static NAMED void poll_flag(void)
{
    blame_me(__func__);
    while (!flag) {
    }
}

static void spin(void)
{
    start_thread("publisher", publish_late);
    serve(poll_flag);
}

static NAMED void retry_with_lock_held(void)
{
    blame_me(__func__);
    await(&go);
    acquire(&first_lock);
    for (int attempt = 0; attempt < 25; attempt++)
        pause_ms(22);
    release(&first_lock);
}

static NAMED void take_lock(void)
{
    pause_ms(15);
    acquire(&first_lock);
    release(&first_lock);
}

static void retries(void)
{
    start_thread("uploader", retry_with_lock_held);
    serve(take_lock);
}

static NAMED void compact_store(void)
{
    blame_me(__func__);
    await(&go);
    compute(600);
    flag = true;
    sem_post(&done);
}

static NAMED void nag(void)
{
    await(&work);
    while (!flag) {
        pause_ms(50);
        sem_post(&done);
    }
}

static NAMED void await_flag(void)
{
    sem_post(&work);
    sem_post(&work);
    sem_post(&work);
    while (!flag)
        await(&done);
}

static void spurious(void)
{
    start_thread("compactor", compact_store);
    start_thread("nagger", nag);
    serve(await_flag);
}

static NAMED void drain_slowly(void)
{
    static char block[4096];
    blame_me(__func__);
    close(channel[1]);
    while (read(channel[0], block, sizeof block) > 0)
        compute(45);
}

static NAMED void write_log(void)
{
    static const char text[120 * 1024];
    require(write(channel[1], text, sizeof text) > 0, "write");
}

static void backpressure(void)
{
    require(pipe(channel) == 0, "pipe");
    start_process("logger", drain_slowly);
    serve(write_log);
}

static NAMED void hold_file_lock(void)
{
    int fd = open("store.lock", O_RDWR | O_CREAT, 0644);
    blame_me(__func__);
    receive_byte(channel[0]);
    require(flock(fd, LOCK_EX) == 0, "flock");
    compute(650);
}

static NAMED void take_file_lock(void)
{
    int fd = open("store.lock", O_RDWR | O_CREAT, 0644);
    send_byte(channel[1]);
    pause_ms(40);
    require(flock(fd, LOCK_EX) == 0, "flock");
}

static void file_lock(void)
{
    require(pipe(channel) == 0, "pipe");
    start_process("migrator", hold_file_lock);
    serve(take_file_lock);
}

static NAMED void hold_briefly(void)
{
    keep_to_cpu_1();
    await(&go);
    acquire(&first_lock);
    sem_post(&done);
    compute(30);
    release(&first_lock);
}

static NAMED void hog_cpu(void)
{
    keep_to_cpu_1();
    require(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 20}) == 0, "sched_setscheduler");
    await(&done);
    blame_me(__func__);
    compute(550);
}

static void inversion(void)
{
    start_thread("holder", hold_briefly);
    start_thread("mixer", hog_cpu);
    serve(take_lock);
}

static NAMED void parse_big_file(void)
{
    blame_me(__func__);
    compute(500);
}

static void busy(void)
{
    serve(parse_big_file);
}

/* ---- In real programs. The culprit is the process that writes its id to the file `culprit`. */

static NAMED void run_shell(const char *command)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        setenv("PATH", "/opt/real/usr/bin:/bin", 1);
        setenv("PYTHONHOME", "/opt/real/usr", 1);
        execlp("sh", "sh", "-c", command, (char *)NULL);
        _exit(1);
    }
    require(waitpid(child, &status, 0) == child && status == 0, command);
}

static void read_ids(const char *path, struct actor *actor)
{
    char line[64] = "", *rest;
    FILE *file = fopen(path, "r");
    require(file && fgets(line, sizeof line, file), path);
    actor->pid = (int)strtol(line, &rest, 10);
    actor->tid = (int)strtol(rest, &rest, 10);
    actor->function = "";
    if (actor == &truth->chain[0]) {
        truth->hang_start_ns = strtoll(rest, &rest, 10);
        truth->hang_end_ns = strtoll(rest, &rest, 10);
    }
    fclose(file);
}

#define AS_CULPRIT(command) "sh -c 'echo $$ $$ >culprit; exec " command "'"

static void run_pipeline(void)
{
    run_shell("head -c 500000 /dev/urandom | " AS_CULPRIT("bzip2 -9") " | wc -c >/dev/null");
    read_ids("culprit", &truth->culprit);
}

static void pipeline(void)
{
    serve(run_pipeline);
}

static void run_build(void)
{
    write_file("Makefile", "all: a b c slow\na b c:\n\t@true\nslow:\n\t@echo $$$$ $$$$ >culprit; exec sleep 0.8\n");
    run_shell("exec make -s -j4");
    read_ids("culprit", &truth->culprit);
}

static void build(void)
{
    serve(run_build);
}

static void run_python(const char *script)
{
    write_file("script.py", script);
    run_shell("exec python3 -S script.py");
    read_ids("victim", &truth->chain[0]);
    read_ids("culprit", &truth->culprit);
}

#define PYTHON_LOOP(handler) \
    "def ids(): return f'{os.getpid()} {_thread.get_native_id()}'\n" \
    "def events(n):\n" \
    "    for i in range(n): time.sleep(0.004 + i * 37 % 50 / 1000)\n" \
    "_thread.start_new_thread(other, ())\n" \
    "events(18); start = time.monotonic_ns(); go.release(); " handler "; end = time.monotonic_ns(); events(10)\n" \
    "open('victim', 'w').write(f'{ids()} {start} {end}')\n"
#define PYTHON_START "import os, time, _thread\ngo = _thread.allocate_lock(); go.acquire()\n"

static void interpreter_lock(void)
{
    run_python(PYTHON_START
               "def other():\n"
               "    open('culprit', 'w').write(ids()); go.acquire(); sum(range(4000000))\n" PYTHON_LOOP("events(2)"));
}

static void database(void)
{
    run_python(PYTHON_START
               "import _sqlite3\n"
               "def connect(): return _sqlite3.connect('/tmp/store.db', timeout=9, isolation_level=None)\n"
               "db = connect(); db.execute('create table if not exists t(x)')\n"
               "def other():\n"
               "    mine = connect(); go.acquire(); mine.execute('begin exclusive'); time.sleep(0.7); "
               "mine.execute('commit')\n" PYTHON_LOOP(
                   "events(2); db.execute('insert into t values (1)'); open('culprit', 'w').write(ids())"));
}

/* ---- Healthy */

static void do_nothing(void)
{
}

static void healthy_server(void)
{
    serve(do_nothing);
    serve_events(20);
}

static NAMED void hand_out_work(void)
{
    for (int batch = 0; batch < 3; batch++) {
        for (int job = 0; job < 12; job++)
            sem_post(&work);
        serve_events(14);
    }
}

static void healthy_pool(void)
{
    serve(do_nothing);
    hand_out_work();
}

static void healthy_build(void)
{
    write_file("Makefile", "all: a b c d e f\na b c d e f:\n\t@head -c 150000 /dev/urandom | bzip2 >/dev/null\n");
    enter(&truth->chain[0], __func__);
    run_shell("exec make -s -j4");
}

static const struct {
    const char *name, *kinds; /* the causes that are right; none for a healthy run */
    void (*run)(void);
} scenarios[] = {
    {"deadlock", "blocked", deadlock},
    {"quota", "throttled", quota},
    {"spin", "cpu", spin},
    {"retries", "timer", retries},
    {"spurious", "cpu", spurious},
    {"backpressure", "cpu", backpressure},
    {"file-lock", "cpu", file_lock},
    {"inversion", "preempted", inversion},
    {"busy", "cpu", busy},
    {"pipeline", "cpu", pipeline},
    {"build", "timer", build},
    {"interpreter-lock", "cpu", interpreter_lock},
    {"database", "timer", database},
    {"healthy-server", "", healthy_server},
    {"healthy-pool", "", healthy_pool},
    {"healthy-build", "", healthy_build},
};

int main(int argc, char **argv)
{
    size_t count = sizeof scenarios / sizeof scenarios[0], i = 0;
    if (argc == 2 && strcmp(argv[1], "--list") == 0) {
        while (i < count)
            puts(scenarios[i++].name);
        return 0;
    }
    while (argc == 3 && i < count && strcmp(argv[1], scenarios[i].name) != 0)
        i++;
    if (argc != 3 || i == count)
        return argc != 3 || strcmp(argv[1], "--prepare") != 0;

    share_truth();
    require(sem_init(&go, 0, 0) == 0 && sem_init(&done, 0, 0) == 0 && sem_init(&work, 0, 0) == 0, "sem_init");
    pid_t neighbour = start_process("cruncher", crunch_numbers);
    start_thread("pool-1", idle_in_pool);
    start_thread("pool-2", idle_in_pool);
    scenarios[i].run();
    kill(neighbour, SIGKILL);
    return write_truth(argv[2], scenarios[i].kinds);
}
