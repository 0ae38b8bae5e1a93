#include "read/etl/reader.h"

enum {
    HOOK_KERNEL_KEY = 0x1825,
    /* A system thread's stacks never get a user half, so old claims must make room. */
    MAX_CLAIMS = 256,
    /* How many later events of a thread may come between an event and its stack. */
    MAX_UNANSWERED = 8,
    DEEPEST_WALK = 192,
};

/* Idle threads share one id, so each CPU's has a slot of its own. */
static uint32_t slot_of(const struct td_etl *etl, uint32_t thread, int16_t cpu)
{
    return thread == etl->builder->facts.idle_thread ? (uint32_t)cpu * 2 + 1 : thread * 2;
}

static struct td_etl_thread *slot_at(struct td_etl *etl, uint32_t slot)
{
    while (etl->walks.slots.count <= slot)
        td_vec_push(&etl->walks.slots, (struct td_etl_thread){.waker_slot = TD_NONE});
    return &etl->walks.slots.items[slot];
}

static void remove_claims(td_etl_claims *claims, size_t first, size_t count)
{
    claims->count -= count;
    memmove(claims->items + first, claims->items + first + count, (claims->count - first) * sizeof *claims->items);
}

static inline void add_claim(struct td_etl *etl, uint32_t slot, struct td_etl_claim claim)
{
    td_etl_claims *claims = &slot_at(etl, slot)->claims[claim.table == TD_EVENTS];
    if (claims->count >= MAX_UNANSWERED && !claims->items[claims->count - MAX_UNANSWERED].kernel_part)
        remove_claims(claims, claims->count - MAX_UNANSWERED, 1);
    if (claims->count == MAX_CLAIMS)
        remove_claims(claims, 0, MAX_CLAIMS / 2);
    td_vec_push(claims, claim);
}

void td_etl_walks_expect(struct td_etl *etl, const struct td_etl_record *record, uint32_t thread,
                         enum td_table_id table, struct td_field field, uint32_t row)
{
    uint32_t own = record->family == TD_ETL_MODERN ? td_etl_own_stack(etl, record, thread) : 0;
    if (own)
        td_table_update(&etl->builder->tables[table], row, field, own);
    else if (thread != TD_NONE)
        add_claim(etl, slot_of(etl, thread, record->cpu),
                  (struct td_etl_claim){record->time_ns, table, field, row, 0, 0});
}

void td_etl_walks_expect_later(struct td_etl *etl, const struct td_etl_record *record, uint32_t thread,
                               enum td_table_id table, uint32_t holder)
{
    const struct td_field field =
        table == TD_DISK ? TD_OPERATION_FIELD(stack) : (struct td_field)TD_FIELD(struct td_switch, readier_stack);
    if (thread != TD_NONE)
        add_claim(etl, slot_of(etl, thread, record->cpu),
                  (struct td_etl_claim){record->time_ns, table, field, TD_NONE, holder, 0});
}

static void give_row(td_etl_claims *claims, int64_t time_ns, enum td_table_id table, uint32_t holder, uint32_t row)
{
    for (size_t i = claims->count; i-- && claims->items[i].time_ns >= time_ns;)
        if (claims->items[i].row == TD_NONE && claims->items[i].holder == holder && claims->items[i].table == table)
            claims->items[i].row = row;
}

void td_etl_walks_give_row(struct td_etl *etl, uint32_t thread, int64_t time_ns, enum td_table_id table,
                           uint32_t holder, uint32_t row)
{
    if (thread != TD_NONE)
        give_row(slot_at(etl, slot_of(etl, thread, 0))->claims, time_ns, table, holder, row);
}

void td_etl_walks_expect_wake(struct td_etl *etl, const struct td_etl_record *record, uint32_t thread, uint32_t woken)
{
    td_etl_walks_expect_later(etl, record, thread, TD_SWITCHES, woken);
    struct td_etl_thread *target = slot_at(etl, slot_of(etl, woken, record->cpu));
    target->waker_slot = slot_of(etl, thread, record->cpu);
    target->wake_ns = record->time_ns;
}

void td_etl_walks_switched_in(struct td_etl *etl, uint32_t thread, uint32_t row)
{
    struct td_etl_thread *target = slot_at(etl, slot_of(etl, thread, 0));
    if (target->waker_slot != TD_NONE)
        give_row(etl->walks.slots.items[target->waker_slot].claims, target->wake_ns, TD_SWITCHES, thread, row);
    target->waker_slot = TD_NONE;
}

static size_t set_count(const struct td_etl *etl)
{
    return etl->input->lists_events ? 2 : 1;
}

void td_etl_walks_forget(struct td_etl *etl, uint32_t thread)
{
    for (size_t set = 0; set < set_count(etl) && thread != TD_NONE; set++) {
        td_etl_claims *claims = &slot_at(etl, slot_of(etl, thread, 0))->claims[set];
        size_t kept = 0;
        for (size_t i = claims->count - TD_MIN(claims->count, (size_t)MAX_UNANSWERED); i < claims->count; i++)
            if (!claims->items[i].kernel_part)
                claims->items[kept++] = claims->items[i];
        claims->count = kept;
    }
}

void td_etl_walks_fini(struct td_etl_walks *walks)
{
    for (size_t i = 0; i < walks->slots.count; i++) {
        td_vec_free(&walks->slots.items[i].claims[0]);
        td_vec_free(&walks->slots.items[i].claims[1]);
    }
    td_vec_free(&walks->slots);
    td_vec_free(&walks->uses);
    td_vec_free(&walks->addresses);
    td_map_fini(&walks->open_keys);
}

bool td_etl_is_kernel_address(struct td_etl *etl, uint64_t address, size_t pointer_size)
{
    if (pointer_size == 8 || address < UINT32_C(0x80000000) || address >= UINT32_C(0xc0000000))
        return address >> (pointer_size * 8 - 1);
    /* A 32-bit system gives this gigabyte either to the kernel or to programs. */
    const struct td_regions *kernel = etl->builder->spaces.kernel.regions;
    return !kernel || kernel->items[0].start < UINT32_C(0xc0000000);
}

static void give_stack(struct td_etl *etl, const struct td_etl_claim *claim, uint32_t user_part)
{
    struct td_builder *builder = etl->builder;
    uint32_t stack = td_stacks_join(&builder->stacks, claim->kernel_part, user_part);
    if (claim->row != TD_NONE)
        td_table_update(&builder->tables[claim->table], claim->row, claim->field, stack);
    else if (claim->table == TD_DISK && etl->inits.items[claim->holder].time_ns == claim->time_ns)
        etl->inits.items[claim->holder].stack = stack;
    else if (claim->table == TD_SWITCHES &&
             etl->walks.slots.items[slot_of(etl, claim->holder, 0)].wake_ns == claim->time_ns)
        td_builder_thread(builder, claim->holder)->sched.wake.stack = stack;
    if (claim->table == TD_SWITCHES && claim->field.offset == offsetof(struct td_switch, stack))
        builder->facts.features |= TD_HAS_WAIT_STACKS;
}

/* The start of a stack record: which event it is for. */
struct walk {
    struct td_origin origin;
    td_etl_claims *claims;
};

static struct walk read_walk(struct td_etl *etl, const struct td_etl_record *record)
{
    uint32_t tid = td_etl_get32(record, TD_F_Tid), thread = td_thread_find(etl->builder, tid);
    if (thread == TD_NONE || td_builder_thread(etl->builder, thread)->life.pid == TD_NONE)
        thread = td_thread_of(etl->builder, td_etl_get32(record, TD_F_Pid), tid);
    return (struct walk){{thread, td_etl_time_in(etl, record, TD_F_EventTime)},
                         slot_at(etl, slot_of(etl, thread, record->cpu))->claims};
}

/* Of several events at one time, the first that lacks a stack. */
static struct td_etl_claim *find_claim(const struct walk *walk)
{
    struct td_etl_claim *found = NULL;
    for (size_t i = walk->claims->count; i-- && walk->claims->items[i].time_ns >= walk->origin.time_ns;)
        if (walk->claims->items[i].time_ns == walk->origin.time_ns && !walk->claims->items[i].kernel_part)
            found = &walk->claims->items[i];
    return found;
}

static void take_kernel_half(struct td_etl *etl, const struct walk *walk, uint32_t part)
{
    struct td_etl_claim *claim = find_claim(walk);
    if (claim) {
        claim->kernel_part = part;
        give_stack(etl, claim, 0);
    }
}

static void take_user_half(struct td_etl *etl, const struct walk *walk, uint32_t part)
{
    size_t kept = 0;
    for (size_t i = 0; i < walk->claims->count; i++) {
        const struct td_etl_claim *claim = &walk->claims->items[i];
        if (claim->kernel_part || claim->time_ns == walk->origin.time_ns)
            give_stack(etl, claim, part);
        else if (i + MAX_UNANSWERED >= walk->claims->count)
            walk->claims->items[kept++] = *claim;
    }
    walk->claims->count = kept;
}

static void read_addresses(struct td_etl *etl, struct td_cursor frames, size_t size)
{
    etl->walks.addresses.count = 0;
    while (frames.left >= size) {
        const struct td_address address = {td_cursor_word(&frames, size), etl->walks.addresses.count > 0};
        td_vec_push(&etl->walks.addresses, address);
    }
    if (etl->walks.addresses.count == DEEPEST_WALK &&
        !td_etl_is_kernel_address(etl, td_vec_last(&etl->walks.addresses).value, size))
        td_vec_push(&etl->walks.addresses, (struct td_address){TD_CUT_OFF_ADDRESS, true});
}

/* Both halves at once: the thread has left the kernel since any earlier event. */
static void take_whole(struct td_etl *etl, const struct walk *walk, uint32_t part)
{
    struct td_etl_claim *claim = find_claim(walk);
    if (claim) {
        give_stack(etl, claim, part);
        remove_claims(walk->claims, 0, (size_t)(claim - walk->claims->items) + 1);
    }
}

enum half { KERNEL_HALF, USER_HALF, BOTH_HALVES };

static inline void take_part(struct td_etl *etl, struct walk walk, enum half half, uint32_t part)
{
    for (size_t set = 0; set < set_count(etl); set++, walk.claims++) {
        if (half == KERNEL_HALF)
            take_kernel_half(etl, &walk, part);
        else if (half == USER_HALF)
            take_user_half(etl, &walk, part);
        else
            take_whole(etl, &walk, part);
    }
}

static inline uint32_t part_of(struct td_etl *etl, struct td_origin origin, bool is_kernels, uint64_t hash,
                               struct td_cursor frames, size_t size)
{
    uint32_t *memo = td_stacks_memo(etl->builder, is_kernels ? TD_NONE : origin.thread, hash);
    if (*memo == TD_NONE) {
        read_addresses(etl, frames, size);
        *memo = td_stacks_part(etl->builder, origin, etl->walks.addresses.items, etl->walks.addresses.count);
    }
    return *memo;
}

uint32_t td_etl_own_stack(struct td_etl *etl, const struct td_etl_record *record, uint32_t thread)
{
    const struct td_cursor narrow = td_etl_item_of(record, TD_ETL_ITEM_STACK32);
    const struct td_cursor frames =
        td_cursor_at(narrow.left ? narrow : td_etl_item_of(record, TD_ETL_ITEM_STACK64), sizeof(uint64_t));
    if (!frames.left || thread == TD_NONE)
        return 0;
    const struct td_origin origin = {thread, record->time_ns};
    return td_stacks_join(&etl->builder->stacks, 0,
                          part_of(etl, origin, false, td_stacks_hash(frames), frames, narrow.left ? 4 : 8));
}

void td_etl_walks_digest(struct td_etl_record *record)
{
    td_etl_decoder *decode = record->layout ? record->layout->decode : NULL;
    record->chain_tid = TD_NONE;
    if (decode == td_etl_decode_sample) {
        record->chain_hash = td_scramble(td_etl_get(record, TD_F_Address));
        record->chain_tid = td_etl_get32(record, TD_F_Tid);
    } else if (decode == td_etl_decode_stack) {
        struct td_cursor frames = td_etl_rest(record, TD_F_Frames);
        record->chain_hash = td_stacks_hash(frames);
        record->chain_tid =
            td_cursor_word(&frames, record->pointer_size) >> 63 ? TD_NONE : td_etl_get32(record, TD_F_Tid);
    }
}

void td_etl_decode_stack(struct td_etl *etl, const struct td_etl_record *record)
{
    const struct td_cursor frames = td_etl_rest(record, TD_F_Frames);
    const struct walk walk = read_walk(etl, record);
    size_t size = record->pointer_size;
    if ((!walk.claims[0].count && !walk.claims[1].count) || frames.left < size)
        return;

    struct td_cursor leaf = frames, root = td_cursor_at(frames, (frames.left & ~(size - 1)) - size);
    bool ends_in_kernel = td_etl_is_kernel_address(etl, td_cursor_word(&root, size), size);
    bool starts_in_kernel = td_etl_is_kernel_address(etl, td_cursor_word(&leaf, size), size);
    take_part(etl, walk,
              ends_in_kernel     ? KERNEL_HALF
              : starts_in_kernel ? BOTH_HALVES
                                 : USER_HALF,
              part_of(etl, walk.origin, ends_in_kernel && starts_in_kernel, record->chain_hash, frames, size));
}

/* The part that `key` will turn out to be, in the process of `origin`. */
static uint32_t promise_key(struct td_etl *etl, uint64_t key, struct td_origin origin)
{
    enum { RECENT_USES = 16 };
    struct td_etl_walks *walks = &etl->walks;
    uint32_t process = td_builder_thread(etl->builder, origin.thread)->life.process;
    uint32_t *newest = td_map_at(&walks->open_keys, key), use = *newest;

    for (int i = 0; use != TD_NONE && i < RECENT_USES; i++, use = walks->uses.items[use].next)
        if (walks->uses.items[use].process == process)
            return walks->uses.items[use].part;
    td_vec_push(&walks->uses,
                (struct td_etl_key_use){td_stacks_promise(&etl->builder->stacks), *newest, origin, process});
    *newest = (uint32_t)walks->uses.count - 1;
    return td_vec_last(&walks->uses).part;
}

void td_etl_decode_key_use(struct td_etl *etl, const struct td_etl_record *record)
{
    const struct walk walk = read_walk(etl, record);
    if (walk.claims[0].count || walk.claims[1].count)
        take_part(etl, walk, record->hook == HOOK_KERNEL_KEY ? KERNEL_HALF : USER_HALF,
                  promise_key(etl, td_etl_get(record, TD_F_Key), walk.origin));
}

void td_etl_decode_key_definition(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_etl_walks *walks = &etl->walks;
    read_addresses(etl, td_etl_rest(record, TD_F_Frames), record->pointer_size);
    for (uint32_t next = td_map_remove(&walks->open_keys, td_etl_get(record, TD_F_Key)); next != TD_NONE;
         next = walks->uses.items[next].next)
        td_stacks_fill(etl->builder, walks->uses.items[next].part, walks->uses.items[next].origin,
                       walks->addresses.items, walks->addresses.count);
}
