#include "query/functions.h"

#include "base/sort.h"

#include <inttypes.h>

/* The weights of the stacks before each node, since a node's descendants follow it. */
struct running {
    int64_t weight, old;
};

static struct running *add_up(const struct td_stack_shape *shape)
{
    struct running *before = td_alloc(shape->node_count + 1, sizeof *before);
    for (size_t i = 0; i < shape->stacks.count; i++) {
        struct running *own = &before[shape->stacks.items[i].stack + 1];
        *own = (struct running){td_add(own->weight, shape->stacks.items[i].weight),
                                td_add(own->old, shape->stacks.items[i].old)};
    }
    for (size_t i = 1; i <= shape->node_count; i++)
        before[i] =
            (struct running){td_add(before[i].weight, before[i - 1].weight), td_add(before[i].old, before[i - 1].old)};
    return before;
}

/* The function to which a node's stacks are put down, or 0. */
static uint32_t function_of(const struct td_node *nodes, uint32_t node, enum td_relation relation, uint32_t frame)
{
    uint32_t own = nodes[node].frame;
    if (relation == TD_CALLEES)
        return nodes[nodes[node].parent].frame == frame ? own : 0;
    if (relation == TD_CALLERS)
        return own == frame ? nodes[nodes[node].parent].frame : 0;
    return relation == TD_ALL_FUNCTIONS || own == frame ? own : 0;
}

static void append_sorted(td_functions *functions, const td_functions *found, bool by_self)
{
    uint64_t *keys = td_alloc(found->count, sizeof *keys);
    uint32_t *order = td_alloc(found->count, sizeof *order);
    for (uint32_t i = 0; i < found->count; i++) {
        const struct td_function *function = &found->items[i];
        keys[order[i] = i] =
            ~(uint64_t)imaxabs(by_self ? function->self - function->old_self : function->total - function->old);
    }
    td_sort(keys, order, found->count);
    for (size_t i = 0; i < found->count; i++)
        td_vec_push(functions, found->items[order[i]]);
    free(keys);
    free(order);
}

size_t td_functions_add(td_functions *functions, const struct td_tree *tree, enum td_relation relation, uint32_t frame,
                        bool by_self)
{
    struct seen {
        uint32_t place, until; /* in `found`, plus one; the first node past its last counted one's descendants */
    };
    const struct td_stack_shape *shape = &tree->shape;
    struct running *before = add_up(shape);
    struct seen *seen = td_alloc(shape->frame_count, sizeof *seen);
    td_functions found = {0};
    for (uint32_t node = 1, end; node < shape->node_count; node++) {
        const struct running start = before[node], stop = before[end = shape->ends[node]];
        uint32_t id =
            stop.weight > start.weight || stop.old > start.old ? function_of(shape->nodes, node, relation, frame) : 0;
        if (!id)
            continue;
        if (!seen[id].place) {
            td_vec_push(&found, (struct td_function){.frame = id});
            seen[id].place = (uint32_t)found.count;
        }
        struct td_function *function = &found.items[seen[id].place - 1];
        function->self += before[node + 1].weight - start.weight;
        function->old_self += before[node + 1].old - start.old;
        if (node >= seen[id].until) {
            function->total += stop.weight - start.weight;
            function->old += stop.old - start.old;
            seen[id].until = end;
        }
    }
    size_t count = found.count;
    append_sorted(functions, &found, by_self);
    td_vec_free(&found);
    free(before);
    free(seen);
    return count;
}
