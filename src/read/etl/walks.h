/* read/etl/walks.h: joins ETL's stack walks to the events that they belong to.
 *
 * A stack is a record of its own, which names its event by thread and time. The kernel half comes at once. The user
 * half is walked when the thread next leaves the kernel, once for all events since it entered. Either half may be
 * a key, whose frames are defined only after its uses. */
#ifndef TD_READ_ETL_WALKS_H
#define TD_READ_ETL_WALKS_H

#include "model/stacks.h"
#include "read/etl/record.h"

struct td_etl;

/* An event that may yet be given a stack, and the field that takes it. */
struct td_etl_claim {
    int64_t time_ns;
    enum td_table_id table;
    struct td_field field;
    uint32_t row;    /* TD_NONE if that is still to come */
    uint32_t holder; /* of the stack until then: the thread that is woken, or the init of a disk request */
    uint32_t kernel_part;
};

/* Oldest first. */
typedef TD_VEC(struct td_etl_claim) td_etl_claims;

struct td_etl_thread {
    td_etl_claims claims[2]; /* the second for `events`, so that listing those changes no other table */
    uint32_t waker_slot;     /* whose claims hold the wake that will end this thread's wait, or TD_NONE */
    int64_t wake_ns;
};

struct td_etl_key_use {
    uint32_t part, next;
    struct td_origin origin;
    uint32_t process;
};

struct td_etl_walks {
    TD_VEC(struct td_etl_thread) slots; /* one for each thread, and one for each CPU's idle thread */
    TD_VEC(struct td_etl_key_use) uses;
    struct td_map open_keys; /* to the newest use of each key that awaits its definition */
    TD_VEC(struct td_address) addresses;
};

/* `record` happened on `thread`, which may be TD_NONE, and made `row`, whose `field` takes the stack. */
void td_etl_walks_expect(struct td_etl *etl, const struct td_etl_record *record, uint32_t thread,
                         enum td_table_id table, struct td_field field, uint32_t row);
/* The same for a disk request, whose row comes later; until then its stack goes to the init with this number. */
void td_etl_walks_expect_later(struct td_etl *etl, const struct td_etl_record *record, uint32_t thread,
                               enum td_table_id table, uint32_t holder);
void td_etl_walks_give_row(struct td_etl *etl, uint32_t thread, int64_t time_ns, enum td_table_id table,
                           uint32_t holder, uint32_t row);
void td_etl_walks_expect_wake(struct td_etl *etl, const struct td_etl_record *record, uint32_t thread, uint32_t woken);
/* The stack that a modern record carries within itself, or 0. */
uint32_t td_etl_own_stack(struct td_etl *etl, const struct td_etl_record *record, uint32_t thread);
/* `thread` switched in, as `row`. */
void td_etl_walks_switched_in(struct td_etl *etl, uint32_t thread, uint32_t row);
/* No user half can still come for the earlier kernel halves of `thread`, which may be TD_NONE. */
void td_etl_walks_forget(struct td_etl *etl, uint32_t thread);
bool td_etl_is_kernel_address(struct td_etl *etl, uint64_t address, size_t pointer_size);
void td_etl_walks_fini(struct td_etl_walks *walks);

/* Sets the record's `chain_hash` and `chain_tid`. Safe from any thread. */
void td_etl_walks_digest(struct td_etl_record *record);
#endif
