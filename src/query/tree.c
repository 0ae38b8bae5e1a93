#include "query/tree.h"

#include "base/sort.h"
#include "query/grouping.h"
#include "query/test.h"

#include <strings.h>

/* The child of `node` on the way to `stack`. `guess` is one that was found for an earlier stack, or 0. */
static uint32_t step_down(const struct td_names *names, uint32_t node, uint32_t stack, uint32_t guess)
{
    uint32_t child = guess > node && guess <= stack && names->nodes[guess].parent == node ? guess : node + 1;
    while (names->ends[child] <= stack)
        child = names->ends[child];
    return child;
}

/* The named node that follows `node`, or TD_NONE. A walk that ran away repeats one bogus address up to the depth
 * limit, and that counts as one frame. */
static uint32_t step(const struct td_tree *tree, uint32_t node, uint32_t stack, uint32_t guess)
{
    const struct td_names *names = &tree->source->names;
    uint32_t frame = names->nodes[node].frame;
    do {
        if (tree->inverted ? !names->nodes[node].parent : node == stack)
            return TD_NONE;
        node = tree->inverted ? names->nodes[node].parent : step_down(names, node, stack, guess);
    } while (frame && names->nodes[node].frame == frame && !names->frames[frame].module);
    return node;
}

/* For each named node, the first on its path whose frame matches, in the tree's direction; or 0. */
static uint32_t *find_matches(const struct td_tree *tree, struct td_regex *regex)
{
    const struct td_names *names = &tree->source->names;
    bool *matches = td_test_verdicts(tree->source, TD_UNIT_FRAME, &(struct td_clause){.regex = regex});
    uint32_t *firsts = td_alloc(names->node_count, sizeof *firsts);
    for (uint32_t node = 1; node < names->node_count; node++) {
        uint32_t above = firsts[names->nodes[node].parent];
        firsts[node] = matches[names->nodes[node].frame] && (tree->inverted || !above) ? node : above;
    }
    free(matches);
    return firsts;
}

static uint32_t start_of(const struct td_tree *tree, uint32_t stack, uint32_t guess)
{
    return tree->inverted || !stack ? stack : step_down(&tree->source->names, 0, stack, guess);
}

/* In the order of the named stacks, which keeps together those that begin alike. */
static void take_stacks(struct td_tree *tree, const struct td_grouping *sums, const uint32_t *focused)
{
    const struct td_groups *all = &sums->all;
    size_t count = all->row_counts.count;
    uint64_t *stacks = td_resize(NULL, count, sizeof *stacks);
    uint32_t *groups = td_resize(NULL, count, sizeof *groups), start = 0;
    bool has_weights = sums->measure_count && (!count || sums->measures[0].reader.column->unit != TD_UNIT_WEIGHT);

    for (uint32_t g = 0; g < count; g++) {
        stacks[g] = (uint64_t)TD_MAX(all->keys.items[g], 0);
        groups[g] = g;
        has_weights |= sums->measure_count && all->sums.items[g].count; /* a trace that gives none still has counts */
    }
    td_sort(stacks, groups, count);
    tree->unit = has_weights ? sums->measures[0].reader.unit : TD_UNIT_COUNT;
    for (size_t i = 0; i < count; i++) {
        int64_t rows = all->row_counts.items[groups[i]];
        uint32_t stack = (uint32_t)stacks[i];
        start = focused ? focused[stack] : start_of(tree, stack, start);
        if (start || !focused)
            td_vec_push(&tree->stacks,
                        (struct td_tree_stack){has_weights ? TD_MAX(all->sums.items[groups[i]].sum, 0) : rows, rows,
                                               stack, start});
    }
    free(stacks);
    free(groups);
}

bool td_tree_build(struct td_tree *tree, const struct td_query *query, const struct td_tree_options *options,
                   struct td_error *err)
{
    struct td_grouping *sums = td_alloc(1, sizeof *sums);
    struct td_spec spec = {0};
    *tree = (struct td_tree){query->source, .inverted = options->inverted};
    td_items_add(&spec.groups, td_item_of(options->stack, TD_TOTAL_NONE));
    td_items_add(&spec.columns, td_item_of(options->weight, options->weight ? TD_TOTAL_SUM : TD_TOTAL_COUNT));

    bool ok = td_grouping_bind(sums, query, &spec, err) && td_grouping_scan(sums, query, err);
    if (ok) {
        uint32_t *focused = options->focus ? find_matches(tree, options->focus) : NULL;
        take_stacks(tree, sums, focused);
        free(focused);
    }
    td_grouping_free(sums);

    struct td_tree_node top = {.stack_count = (uint32_t)tree->stacks.count, .has_children = tree->stacks.count > 0};
    for (size_t i = 0; i < tree->stacks.count; i++) {
        top.total = td_add(top.total, tree->stacks.items[i].weight);
        top.count += tree->stacks.items[i].count;
    }
    td_vec_push(&tree->nodes, top);
    return ok && td_regex_check(options->focus, err);
}

void td_tree_fini(struct td_tree *tree)
{
    td_vec_free(&tree->nodes);
    td_vec_free(&tree->stacks);
}

/* Those that have ended come last. */
static uint32_t next_frame(const struct td_tree *tree, const struct td_tree_stack *stack)
{
    const struct td_names *names = &tree->source->names;
    return stack->next == TD_NONE ? (uint32_t)names->frame_count : names->nodes[stack->next].frame;
}

static void sort_by_next_frame(const struct td_tree *tree, struct td_tree_stack *stacks, size_t count)
{
    size_t sorted = 1;
    while (sorted < count && next_frame(tree, &stacks[sorted - 1]) <= next_frame(tree, &stacks[sorted]))
        sorted++;
    if (sorted >= count)
        return;
    struct td_tree_stack *unsorted = td_duplicate(stacks, count, sizeof *stacks);
    uint64_t *frames = td_resize(NULL, count, sizeof *frames);
    uint32_t *order = td_resize(NULL, count, sizeof *order);
    for (uint32_t i = 0; i < count; i++) {
        frames[i] = next_frame(tree, &stacks[i]);
        order[i] = i;
    }
    td_sort(frames, order, count);
    for (size_t i = 0; i < count; i++)
        stacks[i] = unsorted[order[i]];
    free(unsorted);
    free(frames);
    free(order);
}

/* Makes a node of the stacks from `first` on that go on with one frame. Self time is the leaf's, either way up. */
static struct td_tree_node gather(struct td_tree *tree, uint32_t first, uint32_t limit)
{
    struct td_tree_stack *stacks = tree->stacks.items;
    struct td_tree_node node = {.frame = next_frame(tree, &stacks[first]), .first_stack = first};
    int64_t heaviest = -1;
    for (uint32_t i = first, guess = 0; i < limit && next_frame(tree, &stacks[i]) == node.frame;
         i++, node.stack_count++) {
        struct td_tree_stack *stack = &stacks[i];
        uint32_t here = stack->next;
        guess = stack->next = step(tree, here, stack->stack, guess);
        node.total = td_add(node.total, stack->weight);
        node.count += stack->count;
        node.has_children |= stack->next != TD_NONE;
        if (tree->inverted ? here == stack->stack : stack->next == TD_NONE)
            node.self = td_add(node.self, stack->weight);
        if (stack->weight > heaviest) {
            heaviest = stack->weight;
            node.heaviest_stack = stack->stack;
        }
    }
    return node;
}

static int compare_nodes(const void *left, const void *right, void *tree)
{
    const struct td_source *source = ((const struct td_tree *)tree)->source;
    const struct td_tree_node *a = left, *b = right;
    if (a->total != b->total)
        return TD_COMPARE(b->total, a->total);
    int order =
        strcasecmp(td_value_string(source, TD_UNIT_FRAME, a->frame), td_value_string(source, TD_UNIT_FRAME, b->frame));
    return order ? order : TD_COMPARE(a->frame, b->frame);
}

void td_tree_open(struct td_tree *tree, uint32_t node)
{
    const struct td_tree_node parent = tree->nodes.items[node];
    uint32_t first_child = (uint32_t)tree->nodes.count, limit = parent.first_stack + parent.stack_count;
    if (parent.first_child || !parent.has_children)
        return;

    sort_by_next_frame(tree, tree->stacks.items + parent.first_stack, parent.stack_count);
    for (uint32_t i = parent.first_stack; i < limit && tree->stacks.items[i].next != TD_NONE;
         i += td_vec_last(&tree->nodes).stack_count)
        td_vec_push(&tree->nodes, gather(tree, i, limit));
    uint32_t count = (uint32_t)tree->nodes.count - first_child;
    if (count > 1)
        qsort_r(tree->nodes.items + first_child, count, sizeof parent, compare_nodes, tree);
    tree->nodes.items[node].first_child = first_child;
    tree->nodes.items[node].child_count = count;
}

const char *td_tree_frame(const struct td_tree *tree, uint32_t node)
{
    uint32_t frame = tree->nodes.items[node].frame;
    return frame ? td_value_string(tree->source, TD_UNIT_FRAME, frame) : "[no stack]";
}

void td_tree_walk(struct td_tree *tree, bool (*visit)(void *context, uint32_t node, size_t depth), void *context)
{
    struct level {
        uint32_t next, past;
    };
    TD_VEC(struct level) levels = {0};
    td_tree_open(tree, 0);
    td_vec_push(&levels, (struct level){1, 1 + tree->nodes.items[0].child_count});
    for (bool goes_on = true; goes_on && levels.count;) {
        struct level *level = &td_vec_last(&levels);
        if (level->next == level->past) {
            levels.count--;
            continue;
        }
        uint32_t node = level->next++, first_child = level->past;
        tree->nodes.count = first_child;
        td_tree_open(tree, node);
        goes_on = visit(context, node, levels.count - 1);
        td_vec_push(&levels, (struct level){first_child, (uint32_t)tree->nodes.count});
    }
    td_vec_free(&levels);
}

void td_tree_find(const struct td_tree *tree, struct td_regex *regex, size_t limit, td_path_visitor *visit,
                  void *context)
{
    enum { STACKS_PER_MATCH = 100 };
    const struct td_node *nodes = tree->source->names.nodes;
    uint32_t *matches = find_matches(tree, regex);
    struct td_best best = td_best_of(limit * STACKS_PER_MATCH);
    struct td_map visited = {0};
    td_ids stacks = {0};
    td_keys path = {0};

    for (size_t i = 0; i < tree->stacks.count; i++)
        if (matches[tree->stacks.items[i].stack])
            td_best_add(&best, (struct td_entry){~(uint64_t)tree->stacks.items[i].weight, tree->stacks.items[i].stack});
    td_best_finish(&best, &stacks);
    for (size_t i = 0; i < stacks.count && visited.count < limit; i++) {
        uint32_t stack = stacks.items[i], node = start_of(tree, stack, 0);
        for (path.count = 0; !path.count || td_vec_last(&path) !=
                                                td_value_key(tree->source, TD_UNIT_FRAME, nodes[matches[stack]].frame);
             node = step(tree, node, stack, 0))
            td_vec_push(&path, td_value_key(tree->source, TD_UNIT_FRAME, nodes[node].frame));
        td_path_visit_once(&visited, &path, visit, context);
    }
    free(matches);
    td_map_fini(&visited);
    td_vec_free(&stacks);
    td_vec_free(&path);
}
