/* A known series of file, memory and socket calls, which ends in a wait for a slow server. */
#include "workload.h"

#include <fcntl.h>

enum { PAGE = 4096, MAPPED = 256 * PAGE, TOUCHED_PAGES = 16, SERVER_PORT = 4321, CLOSED_PORT = 4322 };

static char buffer[PAGE];

static NAMED void save_notes(void)
{
    int fd = open("/scratch/notes.txt", O_CREAT | O_RDWR, 0600);
    for (int i = 0; i < 3; i++)
        require(write(fd, buffer, PAGE) == PAGE, "write");
    require(fsync(fd) == 0 && pread(fd, buffer, 100, PAGE) == 100 && close(fd) == 0, "notes");
    require(open("/scratch/missing.txt", O_RDONLY) < 0, "missing");
}

static NAMED void keep_half_of_a_mapping(void)
{
    char *pages = mmap(NULL, MAPPED, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(pages != MAP_FAILED, "mmap");
    for (size_t i = 0; i < TOUCHED_PAGES; i++)
        pages[i * PAGE] = 1;
    require(munmap(pages, MAPPED / 2) == 0, "munmap");
}

static struct sockaddr_in address_of(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static NAMED void serve(void)
{
    const struct sockaddr_in address = address_of(SERVER_PORT);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    enter(&truth->chain[1], __func__);
    require(bind(listener, (const struct sockaddr *)&address, sizeof address) == 0 && listen(listener, 1) == 0,
            "listen");
    int peer = accept(listener, NULL, NULL);
    require(read(peer, buffer, PAGE) == 1000, "request");
    pause_ms(300);
    require(write(peer, buffer, 200) == 200, "reply");
    pause_ms(50);
}

static int call(uint16_t port)
{
    const struct sockaddr_in address = address_of(port);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    return connect(fd, (const struct sockaddr *)&address, sizeof address) == 0 ? fd : -1;
}

static NAMED void ask_server(void)
{
    require(call(CLOSED_PORT) < 0, "closed port");
    int fd = call(SERVER_PORT);
    truth->hang_start_ns = now_ns();
    require(write(fd, buffer, 1000) == 1000 && read(fd, buffer, PAGE) == 200, "ask");
    truth->hang_end_ns = now_ns();
}

/* These probes give each call's path. */
static int prepare(void)
{
    FILE *probes = fopen("/sys/kernel/tracing/kprobe_events", "w");
    require(probes != NULL, "kprobe_events");
    fputs("r:probe/vfs_getname getname_flags pathname=+0(+0($retval)):string\n"
          "r:probe/vfs_getname getname pathname=+0(+0($retval)):string\n",
          probes);
    return fclose(probes) != 0;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--list") == 0)
        return puts("calls block syscalls-with-stacks") < 0;
    if (argc == 3 && strcmp(argv[1], "--prepare") == 0)
        return prepare();
    require(argc == 3, "usage: calls --list | --prepare NAME | NAME FILE");

    share_truth();
    raise_loopback();
    start_process("server", serve);
    prctl(PR_SET_NAME, "client");
    enter(&truth->chain[0], "ask_server");
    save_notes();
    keep_half_of_a_mapping();
    pause_ms(100);
    ask_server();
    while (wait(NULL) > 0) {
    }
    return write_truth(argv[2], "timer");
}
