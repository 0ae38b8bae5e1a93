#include "read/etl/reader.h"

enum {
    HOOK_SAMPLE = 0x0f2e,
    HOOK_STACK = 0x1820,
    WALK_SIZE = 16,
    HOOK_KERNEL_KEY = 0x1825,
    /* A system thread's stacks never get a user half, so old claims must make room. */
    MAX_CLAIMS = 256,
    /* How many later events of a thread may come between an event and its stack. */
    MAX_UNANSWERED = 8,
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

void td_etl_walks_expect(struct td_etl *etl, const struct td_etl_record *record, uint32_t thread,
                         struct td_etl_claim claim)
{
    td_etl_claims *claims = &slot_at(etl, slot_of(etl, thread, record->cpu))->claims;
    if (claims->count >= MAX_UNANSWERED && !claims->items[claims->count - MAX_UNANSWERED].kernel_part)
        remove_claims(claims, claims->count - MAX_UNANSWERED, 1);
    if (claims->count == MAX_CLAIMS)
        remove_claims(claims, 0, MAX_CLAIMS / 2);
    claim.ticks = record->ticks;
    td_vec_push(claims, claim);
}

void td_etl_walks_expect_wake(struct td_etl *etl, const struct td_etl_record *record, uint32_t thread, uint32_t woken)
{
    const struct td_etl_claim claim = {
        .table = TD_SWITCHES, .field = TD_FIELD(struct td_switch, readier_stack), .row = TD_NONE, .woken = woken};
    td_etl_walks_expect(etl, record, thread, claim);
    struct td_etl_thread *target = slot_at(etl, slot_of(etl, woken, record->cpu));
    target->waker_slot = slot_of(etl, thread, record->cpu);
    target->wake_ticks = record->ticks;
}

void td_etl_walks_switched_in(struct td_etl *etl, uint32_t thread, uint32_t row)
{
    struct td_etl_thread *target = slot_at(etl, slot_of(etl, thread, 0));
    if (target->waker_slot == TD_NONE)
        return;
    td_etl_claims *claims = &etl->walks.slots.items[target->waker_slot].claims;
    for (size_t i = claims->count; i-- && claims->items[i].ticks >= target->wake_ticks;)
        if (claims->items[i].row == TD_NONE && claims->items[i].woken == thread)
            claims->items[i].row = row;
    target->waker_slot = TD_NONE;
}

void td_etl_walks_forget(struct td_etl *etl, uint32_t thread)
{
    if (thread == TD_NONE)
        return;
    td_etl_claims *claims = &slot_at(etl, slot_of(etl, thread, 0))->claims;
    size_t kept = 0;
    for (size_t i = claims->count - TD_MIN(claims->count, (size_t)MAX_UNANSWERED); i < claims->count; i++)
        if (!claims->items[i].kernel_part)
            claims->items[kept++] = claims->items[i];
    claims->count = kept;
}

void td_etl_walks_fini(struct td_etl_walks *walks)
{
    for (size_t i = 0; i < walks->slots.count; i++)
        td_vec_free(&walks->slots.items[i].claims);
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
    else if (etl->walks.slots.items[slot_of(etl, claim->woken, 0)].wake_ticks == claim->ticks)
        td_builder_thread(builder, claim->woken)->sched.wake.stack = stack;
    if (claim->table == TD_SWITCHES && claim->field.offset == offsetof(struct td_switch, stack))
        builder->facts.features |= TD_HAS_WAIT_STACKS;
}

/* The start of a stack record: which event it is for. */
struct walk {
    struct td_origin origin;
    uint64_t ticks;
    td_etl_claims *claims;
};

static bool read_walk(struct td_etl *etl, const struct td_etl_record *record, struct td_cursor *payload,
                      struct walk *walk)
{
    walk->ticks = td_cursor_u64(payload);
    uint32_t pid = td_cursor_u32(payload), tid = td_cursor_u32(payload);
    if (payload->overrun)
        return false;
    uint32_t thread = td_thread_find(etl->builder, tid);
    if (thread == TD_NONE || td_builder_thread(etl->builder, thread)->life.pid == TD_NONE)
        thread = td_thread_of(etl->builder, pid, tid);
    walk->origin = (struct td_origin){thread, td_etl_time(etl, walk->ticks)};
    walk->claims = &slot_at(etl, slot_of(etl, thread, record->cpu))->claims;
    return true;
}

/* Of several events at one time, the first that lacks a stack. */
static struct td_etl_claim *find_claim(const struct walk *walk)
{
    struct td_etl_claim *found = NULL;
    for (size_t i = walk->claims->count; i-- && walk->claims->items[i].ticks >= walk->ticks;)
        if (walk->claims->items[i].ticks == walk->ticks && !walk->claims->items[i].kernel_part)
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
        if (claim->kernel_part || claim->ticks == walk->ticks)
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
}

void td_etl_walks_digest(struct td_etl_record *record)
{
    struct td_cursor c = record->payload;
    record->chain_tid = TD_NONE;
    if (record->hook == HOOK_SAMPLE) {
        record->chain_hash = td_scramble(td_cursor_word(&c, record->pointer_size));
        record->chain_tid = td_cursor_u32(&c);
    } else if (record->hook == HOOK_STACK) {
        td_cursor_skip(&c, WALK_SIZE - sizeof(uint32_t));
        uint32_t tid = td_cursor_u32(&c);
        record->chain_hash = td_stacks_hash(c);
        record->chain_tid = td_cursor_word(&c, record->pointer_size) >> 63 ? TD_NONE : tid;
    }
}

bool td_etl_decode_stack(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_cursor frames = record->payload;
    size_t size = record->pointer_size;
    struct walk walk;
    if (!read_walk(etl, record, &frames, &walk))
        return false;
    if (!walk.claims->count || frames.left < size)
        return true;

    struct td_cursor leaf = frames, root = td_cursor_at(frames, (frames.left & ~(size - 1)) - size);
    bool is_kernel_half = td_etl_is_kernel_address(etl, td_cursor_word(&root, size), size);
    bool starts_in_kernel = td_etl_is_kernel_address(etl, td_cursor_word(&leaf, size), size);
    uint32_t *memo = td_stacks_memo(etl->builder, is_kernel_half && starts_in_kernel ? TD_NONE : walk.origin.thread,
                                    record->chain_hash);
    if (*memo == TD_NONE) {
        read_addresses(etl, frames, size);
        *memo = td_stacks_part(etl->builder, walk.origin, etl->walks.addresses.items, etl->walks.addresses.count);
    }
    if (is_kernel_half) {
        take_kernel_half(etl, &walk, *memo);
    } else if (!starts_in_kernel) {
        take_user_half(etl, &walk, *memo);
    } else { /* both halves at once: the thread has left the kernel since any earlier event */
        struct td_etl_claim *claim = find_claim(&walk);
        if (claim) {
            give_stack(etl, claim, *memo);
            remove_claims(walk.claims, 0, (size_t)(claim - walk.claims->items) + 1);
        }
    }
    return true;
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

bool td_etl_decode_key_use(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_cursor payload = record->payload;
    struct walk walk;
    if (!read_walk(etl, record, &payload, &walk))
        return false;
    uint64_t key = td_cursor_word(&payload, record->pointer_size);
    if (payload.overrun || !walk.claims->count)
        return !payload.overrun;

    uint32_t part = promise_key(etl, key, walk.origin);
    if (record->hook == HOOK_KERNEL_KEY)
        take_kernel_half(etl, &walk, part);
    else
        take_user_half(etl, &walk, part);
    return true;
}

bool td_etl_decode_key_definition(struct td_etl *etl, const struct td_etl_record *record)
{
    struct td_cursor frames = record->payload;
    uint64_t key = td_cursor_word(&frames, record->pointer_size);
    if (frames.overrun)
        return false;
    uint32_t *newest = td_map_at(&etl->walks.open_keys, key);
    read_addresses(etl, frames, record->pointer_size);
    for (; *newest != TD_NONE; *newest = etl->walks.uses.items[*newest].next) {
        const struct td_etl_key_use *use = &etl->walks.uses.items[*newest];
        td_stacks_fill(etl->builder, use->part, use->origin, etl->walks.addresses.items, etl->walks.addresses.count);
    }
    return true;
}
