/* analysis/clues.h: what the names of frames, drivers and wait reasons say about a wait or a wake.
 * Only the systems' own names are known here, never a program's. */
#ifndef TD_ANALYSIS_CLUES_H
#define TD_ANALYSIS_CLUES_H

#include "query/source.h"

enum td_clue {
    TD_CLUE_SLEEP = 1 << 0, /* asked to sleep */
    TD_CLUE_TIMER = 1 << 1, /* a timer went off */
    TD_CLUE_DISK = 1 << 2,
    TD_CLUE_FAULT = 1 << 3,
    TD_CLUE_NETWORK = 1 << 4,
    TD_CLUE_LOCK = 1 << 5,
    TD_CLUE_FUTEX = 1 << 6, /* a lock, or a wait for work: the kernel cannot tell */
    TD_CLUE_PIPE = 1 << 7,
    TD_CLUE_POLL = 1 << 8,
    TD_CLUE_IDLE = 1 << 9,  /* waiting for work or input */
    TD_CLUE_EXIT = 1 << 10, /* waiting for a thread or process to end, or waking those that do */
    TD_CLUE_KILL = 1 << 11,
    TD_CLUE_STOPPED = 1 << 12,
    TD_CLUE_SPIN = 1 << 13,
    TD_CLUE_UNINTERRUPTIBLE = 1 << 14,
    TD_CLUE_PLUMBING = 1 << 15,  /* a frame that says nothing of where a program is */
    TD_CLUE_INTERRUPT = 1 << 16, /* an interrupt's entry: the frames below it are a bystander's */
    TD_CLUE_DRIVER = 1 << 17,    /* a Windows kernel frame outside the kernel proper */
    TD_CLUE_NT = 1 << 18,
};

/* How much of a stack says where a thread waits: all of it, or only from the program's innermost function on. */
enum td_site_depth { TD_SITE_WHOLE, TD_SITE_INNER };

struct td_clues {
    struct td_source *source;
    uint32_t *of_frame, *of_stack;
    uint32_t (*sites)[2]; /* for each named stack, by td_site_depth */
    uint32_t *of_text;    /* wait reasons and the names of interrupts, once asked for */
};

/* Fills a zeroed struct, loading the names; after that it does nothing. A zeroed one may be finished too. */
bool td_clues_need(struct td_clues *clues, struct td_source *source, struct td_error *err);
void td_clues_fini(struct td_clues *clues);

/* The clues of a string of the trace. */
uint32_t td_clues_of_text(const struct td_clues *clues, uint32_t text);
/* Those of a switch's wait reason and stack. */
uint32_t td_clues_of_wait(const struct td_clues *clues, const struct td_switch *row);
/* Those of its wake's stack. */
uint32_t td_clues_of_wake(const struct td_clues *clues, const struct td_switch *row);

/* Equal for waits in the same place. Frames in no image are left out, since a walk that goes astray makes them up. */
uint64_t td_clues_site(const struct td_clues *clues, const struct td_switch *row, enum td_site_depth depth);

/* The node of a named stack whose frame best says where the program is: its own innermost function, if there is one. */
uint32_t td_clues_place(const struct td_clues *clues, uint32_t stack);
/* Appends that function's name, or its module's where it has none; nothing for an empty stack. */
void td_clues_add_place(const struct td_clues *clues, uint32_t stack, struct td_text *text);

#endif
