/* model/stacks.h: turns call chains into interned frames and raw stacks while a trace is read.
 *
 * A stack is joined from up to two parts. A part may be promised before its frames are known, and an address that
 * lies in no image is looked up again at the end, since some traces list their images last. */
#ifndef TD_MODEL_STACKS_H
#define TD_MODEL_STACKS_H

#include "base/cursor.h"
#include "model/rows.h"
#include "store/trie.h"

struct td_builder;

/* Whose addresses they are, and when. */
struct td_origin {
    uint32_t thread;
    int64_t time_ns;
};

struct td_address {
    uint64_t value;
    bool is_return;
};

struct td_stray_frame {
    uint32_t frame;
    struct td_origin origin;
};

struct td_stack_part {
    uint32_t node;
    uint32_t alone; /* the stack of just this part, or 0 until that is needed */
    struct {
        uint32_t inner, stack;
    } joins[3]; /* its first ones as the outer part, which spare a look in a far larger table */
};

/* A chain that was resolved lately, root first. The next one from its thread is likely to begin in the same way. */
struct td_recent_chain {
    uint64_t space_key;
    TD_VEC(struct td_address) addresses;
    td_ids nodes;
};

enum { TD_RECENT_CHAINS = 64 };

struct td_stacks {
    TD_VEC(struct td_frame) frames;
    TD_VEC(struct td_stray_frame) strays;
    struct td_trie trie;
    TD_VEC(struct td_stack_part) parts; /* part 0 is empty */
    TD_VEC(struct td_stack) joined;     /* of parts; stack 0 is none */
    TD_VEC(struct td_dump) dumps;
    td_ids of_leaves; /* the stack of just that frame, or 0 until that is needed */
    struct td_map frame_ids, part_ids, joined_ids, memo;
    struct td_recent_chain recent[TD_RECENT_CHAINS];
};

void td_stacks_init(struct td_stacks *stacks);
void td_stacks_write(struct td_builder *builder);
void td_stacks_fini(struct td_stacks *stacks);

/* Stands for a call chain's raw bytes; 0 if there are none. Safe from any thread. */
uint64_t td_stacks_hash(struct td_cursor chain);
/* Where to remember what was made of such a chain in this thread's address space: TD_NONE if nothing yet.
 * Chains repeat heavily, so this spares nearly all resolving. `thread` is TD_NONE for one that is all the kernel's.
 * Valid until the next call of this or td_stacks_leaf(). */
uint32_t *td_stacks_memo(struct td_builder *builder, uint32_t thread, uint64_t chain_hash);

/* Whether they have outgrown the processor's nearer caches, so that the next two are worth their cost. */
static inline bool td_stacks_are_many(const struct td_stacks *stacks)
{
    return stacks->memo.count > 20000;
}

/* Speeds up a coming call of td_stacks_memo(), or of td_stacks_leaf() if given td_scramble() of the address. */
void td_stacks_foresee(struct td_builder *builder, uint32_t thread, uint64_t chain_hash);
/* Called a little later, this does the same for the use of the part or the frame that is then found. */
void td_stacks_foresee_use(struct td_builder *builder, uint32_t thread, uint64_t chain_hash);

/* The frame of a sampled address. */
uint32_t td_stacks_leaf(struct td_builder *builder, struct td_origin origin, uint64_t address);
/* For a trace that names its frames itself: a new one, and the stack of a node in the trie. */
uint32_t td_stacks_add_frame(struct td_stacks *stacks, struct td_frame frame);
uint32_t td_stacks_of_node(struct td_stacks *stacks, uint32_t node);
/* The stack of just that frame. */
uint32_t td_stacks_of_leaf(struct td_stacks *stacks, uint32_t frame);

/* The part that has these addresses, leaf first. */
uint32_t td_stacks_part(struct td_builder *builder, struct td_origin origin, const struct td_address *addresses,
                        size_t count);
/* A new part, empty until it is filled. */
uint32_t td_stacks_promise(struct td_stacks *stacks);
void td_stacks_fill(struct td_builder *builder, uint32_t part, struct td_origin origin,
                    const struct td_address *addresses, size_t count);
/* The stack that has the frames of `stack`, which is of one part, and then those of the dump. */
uint32_t td_stacks_add_dump(struct td_builder *builder, uint32_t stack, uint32_t thread, struct td_dump dump);
uint32_t td_stacks_join(struct td_stacks *stacks, uint32_t inner_part, uint32_t outer_part);

#endif
