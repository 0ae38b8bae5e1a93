/* Programs that hang for a known reason: the source of the demo and of the recorded fixtures.
 *
 *   hangs --list            the scenarios, one a line
 *   hangs --prepare NAME    make the per-workload recordings of NAME in /results
 *   hangs NAME [FILE]       run NAME and write what it measured, as JSON, to FILE or stdout
 *
 * Times are CLOCK_MONOTONIC. tests/fixtures/README.md says how the recordings are made. */
#include "workload.h"

static int request[2], reply[2];
static pthread_mutex_t document = PTHREAD_MUTEX_INITIALIZER;

static NAMED void draw_frames(int count)
{
    for (int i = 0; i < count; i++) {
        compute(3);
        pause_ms(30);
    }
}

static NAMED void event_loop(void (*slow_handler)(void))
{
    draw_frames(18);
    truth->hang_start_ns = now_ns();
    slow_handler();
    truth->hang_end_ns = now_ns();
    draw_frames(14);
}

/* editor: ui waits for a lock that model holds while it waits for a busy indexer. */

static NAMED void rebuild_symbols(void)
{
    enter(&truth->chain[2], __func__);
    compute(750);
}

static NAMED void send_reply(void)
{
    send_byte(reply[1]);
}

static NAMED void serve_requests(void)
{
    receive_byte(request[0]);
    rebuild_symbols();
    send_reply();
    pause_ms(100);
}

static NAMED void read_reply(void)
{
    enter(&truth->chain[1], __func__);
    receive_byte(reply[0]);
}

static NAMED void refresh_outline(void)
{
    acquire(&document);
    send_byte(request[1]);
    read_reply();
    compute(2);
    release(&document);
}

static NAMED void *model_main(void *unused)
{
    prctl(PR_SET_NAME, "model");
    pause_ms(480);
    refresh_outline();
    pause_ms(100);
    return unused;
}

static NAMED void lock_document(void)
{
    enter(&truth->chain[0], __func__);
    acquire(&document);
    release(&document);
}

static NAMED void *ui_main(void *unused)
{
    prctl(PR_SET_NAME, "ui");
    event_loop(lock_document);
    return unused;
}

static void run_editor(void)
{
    pthread_t model, ui;
    require(pipe(request) == 0 && pipe(reply) == 0, "pipe");
    start_process("indexer", serve_requests);
    prctl(PR_SET_NAME, "editor");
    require(pthread_create(&model, NULL, model_main, NULL) == 0, "pthread_create");
    require(pthread_create(&ui, NULL, ui_main, NULL) == 0, "pthread_create");
    pthread_join(ui, NULL);
    pthread_join(model, NULL);
}

/* loopback: a client waits for a datagram from a server whose timer fires on a busy bystander. */

static NAMED void hash_blocks(void)
{
    enter(&truth->bystander, __func__);
    keep_to_cpu_1();
    while (!truth->hang_end_ns)
        compute(1);
}

static NAMED void answer_slowly(void)
{
    enter(&truth->chain[1], __func__);
    keep_to_cpu_1();
    receive_byte(request[0]);
    pause_ms(400);
    send_byte(reply[1]);
    pause_ms(100);
}

static NAMED void ask_server(void)
{
    enter(&truth->chain[0], __func__);
    send_byte(request[1]);
    receive_byte(reply[0]);
}

static void open_datagram_pair(int ends[2])
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;

    ends[0] = socket(AF_INET, SOCK_DGRAM, 0);
    ends[1] = socket(AF_INET, SOCK_DGRAM, 0);
    raise_loopback();
    require(bind(ends[0], (struct sockaddr *)&address, size) == 0, "bind");
    require(getsockname(ends[0], (struct sockaddr *)&address, &size) == 0, "getsockname");
    require(connect(ends[1], (struct sockaddr *)&address, size) == 0, "connect");
}

static void run_loopback(void)
{
    require(pipe(request) == 0, "pipe");
    open_datagram_pair(reply);
    start_process("server", answer_slowly);
    start_process("a b) [c]\033[31m", hash_blocks);
    prctl(PR_SET_NAME, "client");
    event_loop(ask_server);
}

static void record_workload(const char *self, const char *name, const char *variant, const char *option)
{
    char data[128], json[128];
    int status;

    snprintf(data, sizeof data, "/results/%s-%s.data", name, variant);
    snprintf(json, sizeof json, "/results/%s-%s.truth.json", name, variant);
    if (fork() == 0) {
        execlp("perf", "perf", "record", "-N", "-g", "-k", "CLOCK_MONOTONIC", option, "-e",
               "sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new,cpu-clock/freq=499/", "-o", data, "--",
               self, name, json, (char *)NULL);
        require(false, "perf");
    }
    require(wait(&status) > 0 && status == 0, "perf record");
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--list") == 0)
        return puts("editor\nloopback") < 0;
    if (argc == 3 && strcmp(argv[1], "--prepare") == 0) {
        record_workload(argv[0], argv[2], "workload", "--quiet");
        record_workload(argv[0], argv[2], "workload-switch-events", "--switch-events");
        return 0;
    }
    if (argc < 2 || argc > 3) {
        fputs("usage: hangs --list | --prepare NAME | NAME [FILE]\n", stderr);
        return 2;
    }
    share_truth();
    if (strcmp(argv[1], "editor") == 0)
        run_editor();
    else
        run_loopback();
    while (wait(NULL) > 0) {
    }
    return write_truth(argv[2], strcmp(argv[1], "editor") == 0 ? "cpu" : "timer");
}
