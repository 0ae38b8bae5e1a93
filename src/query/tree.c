#include "query/tree.h"

#include "base/sort.h"
#include "query/test.h"

enum { STACK_COLUMN, WEIGHT_COLUMN, COUNT_COLUMN };

/* Fills `frames` in the tree's order. False if the focus rules the stack out. */
static bool frames_of(const struct td_names *names, uint32_t stack, bool inverted, const bool *focused, td_ids *frames)
{
    size_t kept = 0;
    td_node_path(names->nodes, stack, frames);
    /* A walk that ran away repeats one bogus address up to the depth limit. */
    for (size_t i = 0; i < frames->count; i++)
        if (!kept || frames->items[i] != frames->items[kept - 1] || names->frames[frames->items[i]].module)
            frames->items[kept++] = frames->items[i];
    frames->count = kept;
    if (!kept)
        td_vec_push(frames, 0);

    for (size_t low = 0, high = frames->count - 1; !inverted && low < high; low++, high--) {
        uint32_t frame = frames->items[low];
        frames->items[low] = frames->items[high];
        frames->items[high] = frame;
    }
    size_t first = 0;
    while (focused && first < frames->count && !focused[frames->items[first]])
        first++;
    frames->count -= first;
    memmove(frames->items, frames->items + first, frames->count * sizeof *frames->items);
    return frames->count > 0;
}

/* Stacks come heaviest first, so the one that makes a node is its heaviest. Self time is the leaf's, either way up. */
static void add_stack(struct td_tree *tree, const td_ids *frames, uint32_t stack, int64_t weight, int64_t count,
                      size_t leaf_depth)
{
    uint32_t node = 0;
    for (size_t depth = 0;; depth++) {
        if (node == tree->sums.count)
            td_vec_push(&tree->sums, (struct td_tree_sums){.heaviest_stack = stack});
        struct td_tree_sums *sums = &tree->sums.items[node];
        sums->total = td_add(sums->total, weight);
        sums->count += count;
        if (node && depth == leaf_depth)
            sums->self = td_add(sums->self, weight);
        if (depth == frames->count)
            return;
        node = td_trie_child(&tree->trie, node, frames->items[depth]);
    }
}

static void order_children(struct td_tree *tree)
{
    size_t count = tree->trie.nodes.count - 1;
    uint64_t *keys = td_alloc(count, sizeof *keys);
    tree->children = td_alloc(count, sizeof *tree->children);
    tree->first_child = td_alloc(count + 2, sizeof *tree->first_child);

    for (uint32_t i = 0; i < count; i++) {
        tree->children[i] = i + 1;
        keys[i] = ~td_sort_key(tree->sums.items[i + 1].total);
    }
    td_sort(keys, tree->children, count);
    for (size_t i = 0; i < count; i++) {
        keys[i] = tree->trie.nodes.items[tree->children[i]].parent;
        tree->first_child[keys[i] + 1]++;
    }
    td_sort(keys, tree->children, count);
    for (size_t node = 0; node <= count; node++)
        tree->first_child[node + 1] += tree->first_child[node];
    free(keys);
}

static void add_stacks(struct td_tree *tree, const struct td_result *stacks, const struct td_tree_options *options,
                       const bool *focused)
{
    const struct td_names *names = &stacks->source->names;
    /* A trace that gives no weights at all still has counts. */
    size_t weights = stacks->rows.count && td_result_get(stacks, WEIGHT_COLUMN, 0) == TD_NULL && options->weight &&
                             options->weight->unit == TD_UNIT_WEIGHT
                         ? COUNT_COLUMN
                         : WEIGHT_COLUMN;
    td_ids frames = {0};

    tree->unit = stacks->columns.items[weights].unit;
    for (size_t i = 0; i < stacks->rows.count; i++) {
        uint32_t stack = (uint32_t)TD_MAX(td_result_get(stacks, STACK_COLUMN, i), 0);
        if (!frames_of(names, stack, options->inverted, focused, &frames))
            continue;
        bool starts_at_leaf = frames.items[0] == names->nodes[stack].frame;
        add_stack(tree, &frames, stack, TD_MAX(td_result_get(stacks, weights, i), 0),
                  td_result_get(stacks, COUNT_COLUMN, i), options->inverted ? starts_at_leaf : frames.count);
    }
    if (!tree->sums.count)
        td_vec_push(&tree->sums, (struct td_tree_sums){0});
    td_vec_free(&frames);
}

bool td_tree_build(struct td_tree *tree, const struct td_query *query, const struct td_tree_options *options,
                   struct td_error *err)
{
    struct td_spec spec = {0};
    struct td_result stacks;
    *tree = (struct td_tree){0};
    td_items_add(&spec.groups, td_item_of(options->stack, TD_TOTAL_NONE));
    td_items_add(&spec.columns, td_item_of(options->weight, options->weight ? TD_TOTAL_SUM : TD_TOTAL_COUNT));
    td_items_add(&spec.columns, td_item_of(NULL, TD_TOTAL_COUNT));
    if (!td_result_of_groups(&stacks, query, &spec, err))
        return false;

    bool *focused = options->focus
                        ? td_test_verdicts(query->source, TD_UNIT_FRAME, &(struct td_clause){.regex = options->focus})
                        : NULL;
    td_trie_init(&tree->trie);
    add_stacks(tree, &stacks, options, focused);
    order_children(tree);
    free(focused);
    td_result_fini(&stacks);
    return td_regex_check(options->focus, err);
}

void td_tree_fini(struct td_tree *tree)
{
    td_trie_fini(&tree->trie);
    td_vec_free(&tree->sums);
    free(tree->children);
    free(tree->first_child);
    *tree = (struct td_tree){0};
}

const char *td_tree_frame(const struct td_tree *tree, const struct td_source *source, uint32_t node)
{
    uint32_t frame = tree->trie.nodes.items[node].frame;
    return frame ? td_value_string(source, TD_UNIT_FRAME, frame) : "[no stack]";
}

void td_tree_walk(const struct td_tree *tree, void (*visit)(void *context, uint32_t node, size_t depth), void *context)
{
    td_ids visited = {0}; /* how many children are done, for each node from the top to the current one */
    td_vec_push(&visited, 0);
    for (uint32_t node = 0; visited.count;) {
        if (td_vec_last(&visited) == td_tree_child_count(tree, node)) {
            node = tree->trie.nodes.items[node].parent;
            visited.count--;
            continue;
        }
        node = td_tree_child(tree, node, td_vec_last(&visited)++);
        visit(context, node, visited.count - 1);
        td_vec_push(&visited, 0);
    }
    td_vec_free(&visited);
}
