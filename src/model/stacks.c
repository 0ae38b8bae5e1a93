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
    td_stacks_join(stacks, 0, 0);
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
}

static uint32_t process_of(struct td_builder *builder, uint32_t thread)
{
    return td_builder_thread(builder, thread)->life.process;
}

/* Differs whenever an address might resolve differently. Until a thread's process is known, the thread stands alone. */
static uint64_t space_key(struct td_builder *builder, uint32_t thread)
{
    uint32_t process = process_of(builder, thread);
    uint64_t own = process == TD_NONE ? ~(uint64_t)thread : td_builder_process(builder, process)->space.generation;
    return own ^ builder->spaces.kernel.generation << 32;
}

static uint32_t *memo_slot(struct td_stacks *stacks, uint64_t key)
{
    if (stacks->memo.count >= MEMO_LIMIT)
        td_map_fini(&stacks->memo);
    return td_map_at(&stacks->memo, key);
}

uint64_t td_stacks_hash(struct td_cursor chain)
{
    return chain.left ? XXH3_64bits(chain.pos, chain.left) | 1 : 0;
}

uint32_t *td_stacks_memo(struct td_builder *builder, uint32_t thread, uint64_t chain_hash)
{
    return memo_slot(&builder->stacks, chain_hash ^ space_key(builder, thread));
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
    uint32_t *frame = memo_slot(&builder->stacks, td_hash_add(space_key(builder, origin.thread), address));
    if (*frame == TD_NONE)
        *frame = intern_frame(builder, origin, (struct td_address){address, false});
    return *frame;
}

uint32_t td_stacks_of_leaf(struct td_stacks *stacks, uint32_t frame)
{
    uint64_t key = td_pair(TD_NONE, frame); /* no part has that id */
    uint32_t stack = td_map_get(&stacks->joined_ids, key);
    if (stack == TD_NONE) {
        uint32_t part = td_stacks_promise(stacks);
        stacks->parts.items[part] = td_trie_child(&stacks->trie, 0, frame);
        stack = td_stacks_join(stacks, part, 0);
        *td_map_at(&stacks->joined_ids, key) = stack;
    }
    return stack;
}

uint32_t td_stacks_promise(struct td_stacks *stacks)
{
    td_vec_push(&stacks->parts, 0);
    return (uint32_t)stacks->parts.count - 1;
}

void td_stacks_fill(struct td_builder *builder, uint32_t part, struct td_origin origin,
                    const struct td_address *addresses, size_t count)
{
    uint32_t node = 0;
    while (count--)
        node = td_trie_child(&builder->stacks.trie, node, intern_frame(builder, origin, addresses[count]));
    builder->stacks.parts.items[part] = node;
}

uint32_t td_stacks_join(struct td_stacks *stacks, uint32_t inner_part, uint32_t outer_part)
{
    uint32_t *id = td_map_at(&stacks->joined_ids, td_pair(inner_part, outer_part));
    if (*id == TD_NONE) {
        *id = (uint32_t)stacks->joined.count;
        td_vec_push(&stacks->joined, (struct td_stack){inner_part, outer_part});
    }
    return *id;
}

void td_stacks_write(struct td_builder *builder)
{
    struct td_stacks *stacks = &builder->stacks;
    for (size_t i = 0; i < stacks->strays.count; i++) {
        const struct td_origin origin = stacks->strays.items[i].origin;
        struct td_frame *frame = &stacks->frames.items[stacks->strays.items[i].frame];
        const struct td_frame found =
            td_space_resolve(builder, process_of(builder, origin.thread), frame->offset, origin.time_ns);
        *frame = (struct td_frame){found.offset, found.module, frame->is_return};
    }
    for (size_t i = 0; i < stacks->joined.count; i++) {
        struct td_stack *stack = &stacks->joined.items[i];
        *stack = (struct td_stack){stacks->parts.items[stack->inner], stacks->parts.items[stack->outer]};
    }
    struct td_index_writer *index = &builder->index;
    td_index_add_section(index, TD_SECTION_FRAMES, stacks->frames.items, stacks->frames.count, sizeof(struct td_frame));
    td_index_add_section(index, TD_SECTION_NODES, stacks->trie.nodes.items, stacks->trie.nodes.count,
                         sizeof(struct td_node));
    td_index_add_section(index, TD_SECTION_STACKS, stacks->joined.items, stacks->joined.count, sizeof(struct td_stack));
}
