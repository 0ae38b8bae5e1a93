#include "model/builder.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The memo is only a cache: past this many entries it starts again, so that it cannot grow with the events. */
enum { MEMO_LIMIT = 1 << 20 };

void td_stacks_init(struct td_stacks *stacks)
{
    td_trie_init(&stacks->trie);
    td_vec_push(&stacks->frames, (struct td_frame){0});
    td_stacks_promise(stacks);
    td_vec_push(&stacks->joined, (struct td_stack){0});
}

void td_stacks_fini(struct td_stacks *stacks)
{
    td_vec_free(&stacks->frames);
    td_vec_free(&stacks->strays);
    td_trie_fini(&stacks->trie);
    td_vec_free(&stacks->parts);
    td_vec_free(&stacks->joined);
    td_map_fini(&stacks->frame_ids);
    td_map_fini(&stacks->joined_ids);
    td_map_fini(&stacks->memo);
    td_map_fini(&stacks->part_ids);
    td_vec_free(&stacks->of_leaves);
    td_vec_free(&stacks->dumps);
    for (size_t i = 0; i < TD_RECENT_CHAINS; i++) {
        td_vec_free(&stacks->recent[i].addresses);
        td_vec_free(&stacks->recent[i].nodes);
    }
}

static uint32_t process_of(struct td_builder *builder, uint32_t thread)
{
    return td_builder_thread(builder, thread)->life.process;
}

/* Differs whenever an address might resolve differently. Until a thread's process is known, the thread stands alone. */
static uint64_t space_key(struct td_builder *builder, uint32_t thread)
{
    uint32_t process = thread == TD_NONE ? TD_NONE : process_of(builder, thread);
    uint64_t own = process == TD_NONE ? ~(uint64_t)thread : td_builder_process(builder, process)->space.generation;
    return own ^ builder->spaces.kernel.generation << 32;
}

uint64_t td_stacks_hash(struct td_cursor chain)
{
    return chain.left ? XXH3_64bits(chain.pos, chain.left) | 1 : 0;
}

uint32_t *td_stacks_memo(struct td_builder *builder, uint32_t thread, uint64_t chain_hash)
{
    if (builder->stacks.memo.count >= MEMO_LIMIT)
        td_map_fini(&builder->stacks.memo);
    return td_map_at(&builder->stacks.memo, chain_hash ^ space_key(builder, thread));
}

void td_stacks_foresee(struct td_builder *builder, uint32_t thread, uint64_t chain_hash)
{
    td_map_foresee(&builder->stacks.memo, chain_hash ^ space_key(builder, thread));
}

void td_stacks_foresee_use(struct td_builder *builder, uint32_t thread, uint64_t chain_hash)
{
    const struct td_stacks *stacks = &builder->stacks;
    uint32_t id = td_map_get(&stacks->memo, chain_hash ^ space_key(builder, thread));
    if (id < stacks->parts.count)
        td_foresee(&stacks->parts.items[id]);
    if (id < stacks->of_leaves.count)
        td_foresee(&stacks->of_leaves.items[id]);
}

static uint32_t intern_frame(struct td_builder *builder, struct td_origin origin, struct td_address address)
{
    struct td_stacks *stacks = &builder->stacks;
    struct td_frame frame =
        td_space_resolve(builder, process_of(builder, origin.thread), address.value, origin.time_ns);
    frame.is_return = address.is_return;

    uint64_t scope = frame.module ? frame.module : space_key(builder, origin.thread);
    uint32_t *id = td_map_at(&stacks->frame_ids, td_hash_add(scope * 2 + frame.is_return, frame.offset));
    if (*id == TD_NONE) {
        *id = (uint32_t)stacks->frames.count;
        td_vec_push(&stacks->frames, frame);
        if (!frame.module)
            td_vec_push(&stacks->strays, (struct td_stray_frame){*id, origin});
    }
    return *id;
}

uint32_t td_stacks_leaf(struct td_builder *builder, struct td_origin origin, uint64_t address)
{
    uint32_t *frame = td_stacks_memo(builder, origin.thread, td_scramble(address));
    if (*frame == TD_NONE)
        *frame = intern_frame(builder, origin, (struct td_address){address, false});
    return *frame;
}

static uint32_t part_of_node(struct td_stacks *stacks, uint32_t node)
{
    if (!node)
        return 0;
    uint32_t *part = td_map_at(&stacks->part_ids, node);
    if (*part == TD_NONE) {
        *part = td_stacks_promise(stacks);
        stacks->parts.items[*part].node = node;
    }
    return *part;
}

uint32_t td_stacks_add_frame(struct td_stacks *stacks, struct td_frame frame)
{
    td_vec_push(&stacks->frames, frame);
    return (uint32_t)stacks->frames.count - 1;
}

uint32_t td_stacks_of_node(struct td_stacks *stacks, uint32_t node)
{
    return td_stacks_join(stacks, part_of_node(stacks, node), 0);
}

uint32_t td_stacks_of_leaf(struct td_stacks *stacks, uint32_t frame)
{
    while (stacks->of_leaves.count <= frame)
        td_vec_push(&stacks->of_leaves, 0);
    uint32_t *stack = &stacks->of_leaves.items[frame];
    if (!*stack)
        *stack = td_stacks_of_node(stacks, td_trie_child(&stacks->trie, 0, frame));
    return *stack;
}

uint32_t td_stacks_promise(struct td_stacks *stacks)
{
    td_vec_push(&stacks->parts, (struct td_stack_part){0});
    return (uint32_t)stacks->parts.count - 1;
}

static uint32_t node_of(struct td_builder *builder, struct td_origin origin, const struct td_address *addresses,
                        size_t count)
{
    struct td_recent_chain *recent = &builder->stacks.recent[origin.thread % TD_RECENT_CHAINS];
    uint64_t key = origin.time_ns >= builder->spaces.last_change_ns ? space_key(builder, origin.thread) : 0;
    size_t shared = 0, most = key && key == recent->space_key ? TD_MIN(count, recent->nodes.count) : 0;

    while (shared < most && addresses[count - 1 - shared].value == recent->addresses.items[shared].value &&
           addresses[count - 1 - shared].is_return == recent->addresses.items[shared].is_return)
        shared++;
    recent->space_key = key;
    recent->addresses.count = recent->nodes.count = shared;
    uint32_t node = shared ? td_vec_last(&recent->nodes) : 0;
    for (size_t i = count - shared; i--;) {
        node = td_trie_child(&builder->stacks.trie, node, intern_frame(builder, origin, addresses[i]));
        td_vec_push(&recent->addresses, addresses[i]);
        td_vec_push(&recent->nodes, node);
    }
    return node;
}

uint32_t td_stacks_part(struct td_builder *builder, struct td_origin origin, const struct td_address *addresses,
                        size_t count)
{
    return part_of_node(&builder->stacks, node_of(builder, origin, addresses, count));
}

void td_stacks_fill(struct td_builder *builder, uint32_t part, struct td_origin origin,
                    const struct td_address *addresses, size_t count)
{
    builder->stacks.parts.items[part].node = node_of(builder, origin, addresses, count);
}

static uint32_t *place_of_join(struct td_stacks *stacks, uint32_t inner_part, uint32_t outer_part)
{
    struct td_stack_part *part = &stacks->parts.items[outer_part ? outer_part : inner_part];
    if (!inner_part || !outer_part)
        return &part->alone;
    for (size_t i = 0; i < TD_COUNT(part->joins); i++) {
        if (part->joins[i].inner == inner_part || !part->joins[i].inner) {
            part->joins[i].inner = inner_part;
            return &part->joins[i].stack;
        }
    }
    return td_map_at(&stacks->joined_ids, td_pair(inner_part, outer_part));
}

uint32_t td_stacks_join(struct td_stacks *stacks, uint32_t inner_part, uint32_t outer_part)
{
    uint32_t *id = place_of_join(stacks, inner_part, outer_part);
    if ((*id == TD_NONE || !*id) && (inner_part || outer_part)) {
        *id = (uint32_t)stacks->joined.count;
        td_vec_push(&stacks->joined, (struct td_stack){inner_part, outer_part});
    }
    return *id;
}

uint32_t td_stacks_add_dump(struct td_builder *builder, uint32_t stack, uint32_t thread, struct td_dump dump)
{
    struct td_stacks *stacks = &builder->stacks;
    const struct td_stack joined = {stacks->joined.items[stack].inner,
                                    TD_OUTER_IS_DUMP | (uint32_t)stacks->dumps.count};
    uint32_t process = process_of(builder, thread);
    dump.mapped = process == TD_NONE ? TD_NONE : td_builder_process(builder, process)->space.last_mapped;
    td_vec_push(&stacks->dumps, dump);
    td_vec_push(&stacks->joined, joined);
    return (uint32_t)stacks->joined.count - 1;
}

void td_stacks_write(struct td_builder *builder)
{
    struct td_stacks *stacks = &builder->stacks;
    td_methods_settle(&builder->methods);
    for (size_t i = 0; i < stacks->strays.count; i++) {
        const struct td_origin origin = stacks->strays.items[i].origin;
        struct td_frame *frame = &stacks->frames.items[stacks->strays.items[i].frame];
        const struct td_frame found =
            td_space_resolve(builder, process_of(builder, origin.thread), frame->offset, origin.time_ns);
        *frame = (struct td_frame){found.offset, found.module, frame->is_return};
        if (!frame->module)
            td_methods_resolve(builder, process_of(builder, origin.thread), origin.time_ns, frame);
    }
    for (size_t i = 0; i < stacks->joined.count; i++) {
        struct td_stack *stack = &stacks->joined.items[i];
        *stack =
            (struct td_stack){stacks->parts.items[stack->inner].node,
                              stack->outer & TD_OUTER_IS_DUMP ? stack->outer : stacks->parts.items[stack->outer].node};
    }
    struct td_index_writer *index = &builder->index;
    td_index_add_section(index, TD_SECTION_DUMPS, stacks->dumps.items, stacks->dumps.count, sizeof(struct td_dump));
    td_index_add_section(index, TD_SECTION_FRAMES, stacks->frames.items, stacks->frames.count, sizeof(struct td_frame));
    td_index_add_section(index, TD_SECTION_NODES, stacks->trie.nodes.items, stacks->trie.nodes.count,
                         sizeof(struct td_node));
    td_index_add_section(index, TD_SECTION_STACKS, stacks->joined.items, stacks->joined.count, sizeof(struct td_stack));
}
