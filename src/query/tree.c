#include "query/tree.h"

#include "base/best.h"
#include "base/sort.h"

#include <inttypes.h>
#include <strings.h>

/* The child of `node` on the way to `stack`. `guess` is one that was found for an earlier stack, or 0. */
static uint32_t step_down(const struct td_stack_shape *shape, uint32_t node, uint32_t stack, uint32_t guess)
{
    uint32_t child = guess > node && guess <= stack && shape->nodes[guess].parent == node ? guess : node + 1;
    while (shape->ends[child] <= stack)
        child = shape->ends[child];
    return child;
}

/* The named node that follows `node`, or TD_NONE. A walk that ran away repeats one bogus address up to the depth
 * limit, and that counts as one frame. */
static uint32_t step(const struct td_tree *tree, uint32_t node, uint32_t stack, uint32_t guess)
{
    const struct td_stack_shape *shape = &tree->shape;
    uint32_t frame = shape->nodes[node].frame;
    do {
        if (tree->inverted ? !shape->nodes[node].parent : node == stack)
            return TD_NONE;
        node = tree->inverted ? shape->nodes[node].parent : step_down(shape, node, stack, guess);
    } while (frame && shape->nodes[node].frame == frame && !td_shape_frame(shape, frame)->module);
    return node;
}

/* For each named node, the first on its path whose frame matches, in the tree's direction; or 0. */
static uint32_t *find_matches(const struct td_tree *tree, struct td_regex *regex)
{
    const struct td_stack_shape *shape = &tree->shape;
    bool *matches = td_shape_matches(shape, regex);
    uint32_t *firsts = td_alloc(shape->node_count, sizeof *firsts);
    for (uint32_t node = 1; node < shape->node_count; node++) {
        uint32_t above = firsts[shape->nodes[node].parent];
        firsts[node] = matches[shape->nodes[node].frame] && (tree->inverted || !above) ? node : above;
    }
    free(matches);
    return firsts;
}

static uint32_t start_of(const struct td_tree *tree, uint32_t stack, uint32_t guess)
{
    if (tree->focused)
        return tree->focused[stack];
    return tree->inverted || !stack ? stack : step_down(&tree->shape, 0, stack, guess);
}

static void start_stacks(struct td_tree *tree)
{
    struct td_tree_node *top = tree->nodes.items;
    for (uint32_t i = 0, start = 0; i < tree->shape.stacks.count; i++) {
        struct td_tree_stack stack = tree->shape.stacks.items[i];
        stack.next = start = start_of(tree, stack.stack, start);
        if (tree->focused && !start)
            continue;
        tree->shape.stacks.items[top->stack_count++] = stack;
        top->total = td_add(top->total, stack.weight);
        top->old = td_add(top->old, stack.old);
        top->count += stack.count;
    }
    tree->shape.stacks.count = top->stack_count;
    top->has_children = top->stack_count > 0;
}

bool td_tree_build(struct td_tree *tree, const struct td_query *query, const struct td_tree_options *options,
                   struct td_error *err)
{
    *tree = (struct td_tree){.inverted = options->inverted};
    td_vec_push(&tree->nodes, (struct td_tree_node){0});
    if (!td_shape_init(&tree->shape, query, options, err))
        return false;
    tree->focused = options->focus ? find_matches(tree, options->focus) : NULL;
    start_stacks(tree);
    return td_regex_check(options->focus, err);
}

void td_tree_fini(struct td_tree *tree)
{
    td_vec_free(&tree->nodes);
    td_shape_fini(&tree->shape);
    free(tree->focused);
    tree->focused = NULL;
}

/* Those that have ended come last. */
static uint32_t next_frame(const struct td_tree *tree, const struct td_tree_stack *stack)
{
    const struct td_stack_shape *shape = &tree->shape;
    return stack->next == TD_NONE ? (uint32_t)shape->frame_count : shape->nodes[stack->next].frame;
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
static struct td_tree_node gather(struct td_tree *tree, uint32_t parent, uint32_t first, uint32_t limit)
{
    struct td_tree_stack *stacks = tree->shape.stacks.items;
    struct td_tree_node node = {.frame = next_frame(tree, &stacks[first]), .parent = parent, .first_stack = first};
    int64_t heaviest = -1;
    for (uint32_t i = first, guess = 0; i < limit && next_frame(tree, &stacks[i]) == node.frame;
         i++, node.stack_count++) {
        struct td_tree_stack *stack = &stacks[i];
        uint32_t here = stack->next;
        guess = stack->next = step(tree, here, stack->stack, guess);
        node.total = td_add(node.total, stack->weight);
        node.old = td_add(node.old, stack->old);
        node.count += stack->count;
        node.has_children |= stack->next != TD_NONE;
        if (tree->inverted ? here == stack->stack : stack->next == TD_NONE)
            node.self = td_add(node.self, stack->weight);
        if (stack->weight > heaviest) {
            heaviest = stack->weight;
            node.heaviest_stack = stack->origin;
        }
    }
    return node;
}

static int compare_nodes(const void *left, const void *right, void *tree)
{
    const struct td_stack_shape *shape = &((const struct td_tree *)tree)->shape;
    const struct td_tree_node *a = left, *b = right;
    int order = TD_COMPARE(imaxabs(b->total - b->old), imaxabs(a->total - a->old));
    order = order ? order : TD_COMPARE(b->total, a->total);
    order = order ? order : strcasecmp(td_shape_text(shape, a->frame), td_shape_text(shape, b->frame));
    return order ? order : TD_COMPARE(a->frame, b->frame);
}

void td_tree_open(struct td_tree *tree, uint32_t node)
{
    const struct td_tree_node parent = tree->nodes.items[node];
    uint32_t first_child = (uint32_t)tree->nodes.count, limit = parent.first_stack + parent.stack_count;
    if (parent.first_child || !parent.has_children)
        return;

    sort_by_next_frame(tree, tree->shape.stacks.items + parent.first_stack, parent.stack_count);
    for (uint32_t i = parent.first_stack; i < limit && tree->shape.stacks.items[i].next != TD_NONE;
         i += td_vec_last(&tree->nodes).stack_count)
        td_vec_push(&tree->nodes, gather(tree, node, i, limit));
    uint32_t count = (uint32_t)tree->nodes.count - first_child;
    if (count > 1)
        qsort_r(tree->nodes.items + first_child, count, sizeof parent, compare_nodes, tree);
    tree->nodes.items[node].first_child = first_child;
    tree->nodes.items[node].child_count = count;
}

const char *td_tree_frame(const struct td_tree *tree, uint32_t node)
{
    return td_shape_text(&tree->shape, tree->nodes.items[node].frame);
}

uint32_t td_tree_child(struct td_tree *tree, uint32_t node, uint64_t key)
{
    td_tree_open(tree, node);
    for (uint32_t i = 0, first = tree->nodes.items[node].first_child; i < tree->nodes.items[node].child_count; i++)
        if (td_shape_key(&tree->shape, tree->nodes.items[first + i].frame) == key)
            return first + i;
    return 0;
}

int64_t td_tree_matching(const struct td_tree *tree, uint32_t node, struct td_regex *regex)
{
    const struct td_tree_stack *stacks = tree->shape.stacks.items + tree->nodes.items[node].first_stack;
    uint32_t *matches = find_matches(tree, regex);
    int64_t weight = 0;
    for (size_t i = 0; i < tree->nodes.items[node].stack_count; i++)
        weight = td_add(weight, matches[stacks[i].stack] ? stacks[i].weight : 0);
    free(matches);
    return weight;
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
    const struct td_stack_shape *shape = &tree->shape;
    bool *matches = td_shape_matches(shape, regex);
    uint32_t *firsts = find_matches(tree, regex);
    struct td_best best = td_best_of(limit * STACKS_PER_MATCH);
    struct td_map visited = {0};
    td_ids stacks = {0};
    td_keys path = {0};

    for (size_t i = 0; i < shape->stacks.count; i++)
        if (firsts[shape->stacks.items[i].stack])
            td_best_add(&best,
                        (struct td_entry){~(uint64_t)shape->stacks.items[i].weight, shape->stacks.items[i].stack});
    td_best_finish(&best, &stacks);
    for (size_t i = 0; i < stacks.count && visited.count < limit; i++) {
        uint32_t stack = stacks.items[i], node = start_of(tree, stack, 0);
        for (path.count = 0; node != TD_NONE; node = step(tree, node, stack, 0)) {
            td_vec_push(&path, td_shape_key(shape, shape->nodes[node].frame));
            if (matches[shape->nodes[node].frame]) {
                td_path_visit_once(&visited, &path, visit, context);
                break;
            }
        }
    }
    free(matches);
    free(firsts);
    td_map_fini(&visited);
    td_vec_free(&stacks);
    td_vec_free(&path);
}
