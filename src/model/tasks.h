/* model/tasks.h: who is who while a trace is read. An id that the system reuses becomes a new thread or process,
 * and one that turns up with no start event is filled in by whatever names it later. */
#ifndef TD_MODEL_TASKS_H
#define TD_MODEL_TASKS_H

#include "model/sched.h"
#include "model/spaces.h"

/* Set in a tid that has no number the user would know, such as one outside the recorder's container. */
#define TD_HIDDEN_TID UINT32_C(0x80000000)

enum { TD_SMALL_TIDS = 1 << 22 }; /* Linux has no others */

struct td_thread {
    struct td_thread_sched sched;
    struct td_life life;
    uint32_t older_sibling;
    bool recorded; /* its own events are in the trace, not just others' mentions of it */
};

struct td_process {
    struct td_life life;
    struct td_space space;
    uint32_t newest_thread, live_threads;
};

/* Creating a thread or a process moves these arrays. */
struct td_tasks {
    TD_VEC(struct td_thread) threads;
    TD_VEC(struct td_process) processes;
    uint32_t *by_small_tid; /* each thread plus one. Every event looks here, and only the pages in use take memory */
    struct td_map by_large_tid, by_pid;
};

/* The process that has `pid` now, made if there is none. */
uint32_t td_process_of(struct td_builder *builder, uint32_t pid);
uint32_t td_process_start(struct td_builder *builder, uint32_t pid, int64_t time_ns);
void td_process_end(struct td_builder *builder, uint32_t process, int64_t time_ns);

/* The slow half of td_thread_of(). */
uint32_t td_thread_identify(struct td_builder *builder, uint32_t pid, uint32_t tid);
uint32_t td_thread_start(struct td_builder *builder, uint32_t pid, uint32_t tid, uint32_t creator, int64_t time_ns);
/* The thread may still run afterwards, until its last switch. */
/* Gives a start to a thread that is known but has done nothing. */
void td_thread_begin(struct td_builder *builder, uint32_t thread, uint32_t creator, int64_t time_ns);
void td_thread_end(struct td_builder *builder, uint32_t thread, int64_t time_ns);

/* Gives `life` its end, if the trace had none, and its process's name and id; then adds it to `table`. */
void td_tasks_write_life(struct td_builder *builder, enum td_table_id table, struct td_life life);
void td_tasks_init(struct td_tasks *tasks);
void td_tasks_write(struct td_builder *builder);
void td_tasks_fini(struct td_tasks *tasks);

struct td_life td_life_unknown(void);
void td_life_begin(struct td_life *life, int64_t time_ns);
/* Only the first end counts. */
void td_life_end(struct td_life *life, int64_t time_ns);

#endif
