#include "query/shape.h"

#include "base/sort.h"
#include "query/grouping.h"

#include <xxhash.h>

static const char *string_of(const struct td_stack_shape *shape, uint32_t frame, uint32_t id)
{
    return td_names_text(frame < shape->source->names.frame_count || !shape->old_source ? &shape->source->names
                                                                                        : &shape->old_source->names,
                         id);
}

const char *td_shape_text(const struct td_stack_shape *shape, uint32_t frame)
{
    return frame ? string_of(shape, frame, td_shape_frame(shape, frame)->text) : "[no stack]";
}

const char *td_shape_module(const struct td_stack_shape *shape, uint32_t frame)
{
    return string_of(shape, frame, td_shape_frame(shape, frame)->module);
}

uint64_t td_shape_key(const struct td_stack_shape *shape, uint32_t frame)
{
    const char *text = td_shape_text(shape, frame);
    return XXH3_64bits(text, strlen(text));
}

static bool *judge(const struct td_stack_shape *shape, struct td_regex *regex,
                   const char *(*text_of)(const struct td_stack_shape *, uint32_t))
{
    bool *matches = td_alloc(shape->frame_count, sizeof *matches);
    for (uint32_t frame = 1; regex && frame < shape->frame_count; frame++)
        matches[frame] = td_regex_matches(regex, 0, text_of(shape, frame));
    return matches;
}

bool *td_shape_matches(const struct td_stack_shape *shape, struct td_regex *regex)
{
    return judge(shape, regex, td_shape_text);
}

static enum td_unit unit_of(const struct td_grouping *sums)
{
    size_t count = sums->all.row_counts.count;
    bool has_weights = sums->measure_count && (!count || sums->measures[0].reader.column->unit != TD_UNIT_WEIGHT);
    for (size_t g = 0; sums->measure_count && g < count; g++)
        has_weights |= sums->all.sums.items[g].count > 0; /* a trace that gives none still has counts */
    return has_weights ? sums->measures[0].reader.unit : TD_UNIT_ID;
}

static void take_sums(struct td_stack_shape *shape, const struct td_grouping *sums, bool has_weights, bool is_old)
{
    const struct td_groups *all = &sums->all;
    for (size_t g = 0; g < all->row_counts.count; g++) {
        int64_t rows = all->row_counts.items[g], weight = has_weights ? TD_MAX(all->sums.items[g].sum, 0) : rows;
        uint32_t stack = (uint32_t)TD_MAX(all->keys.items[g], 0);
        td_vec_push(&shape->stacks, is_old ? (struct td_tree_stack){.old = weight, .stack = stack}
                                           : (struct td_tree_stack){weight, rows, .stack = stack, .origin = stack});
    }
}

static bool add_stacks(struct td_stack_shape *shape, const struct td_query *query,
                       const struct td_tree_options *options, struct td_error *err)
{
    struct td_grouping *sums = td_alloc(1, sizeof *sums);
    struct td_spec spec = {0};
    td_items_add(&spec.groups, td_item_of(options->stack, TD_TOTAL_NONE));
    td_items_add(&spec.columns, td_item_of(options->weight, options->weight ? TD_TOTAL_SUM : TD_TOTAL_COUNT));
    bool is_old = query == options->old,
         ok = td_grouping_bind(sums, query, &spec, err) && td_grouping_scan(sums, query, err);
    if (ok) {
        bool has_weights = unit_of(sums) != TD_UNIT_ID;
        enum td_unit unit = has_weights ? unit_of(sums) : TD_UNIT_COUNT;
        ok = !is_old || unit == shape->unit || !shape->stacks.count || !sums->all.row_counts.count ||
             td_fail(err, TD_ERR_USAGE,
                     "one trace's weights are times and the other's are counts; compare them by count");
        shape->unit = is_old ? shape->unit : unit;
        take_sums(shape, sums, has_weights, is_old);
    }
    td_grouping_free(sums);
    return ok;
}

struct cutter {
    struct td_stack_shape *shape;
    bool *hidden, *folded;
    uint32_t *frames; /* the shape's for each of the names'; NULL if they are the same */
    uint32_t *moved;  /* for each named node, the shape's plus one; 0 until it is needed */
    td_ids path;
};

static uint32_t extend(struct cutter *cutter, uint32_t onto, uint32_t frame)
{
    struct td_stack_shape *shape = cutter->shape;
    uint32_t last = shape->trie.nodes.items[onto].frame;
    bool is_inside = cutter->folded[frame] && cutter->folded[last] &&
                     strcmp(td_shape_module(shape, frame), td_shape_module(shape, last)) == 0;
    return cutter->hidden[frame] || is_inside ? onto : td_trie_child(&shape->trie, onto, frame);
}

static void cut_stacks(struct cutter *cutter, const struct td_names *names, size_t first, size_t past)
{
    cutter->moved = td_alloc(names->node_count, sizeof *cutter->moved);
    cutter->moved[0] = 1;
    for (struct td_tree_stack *stack = cutter->shape->stacks.items + first; first < past; first++, stack++) {
        uint32_t node = stack->stack;
        for (cutter->path.count = 0; !cutter->moved[node]; node = names->nodes[node].parent)
            td_vec_push(&cutter->path, node);
        for (stack->stack = cutter->moved[node] - 1; cutter->path.count--;) {
            uint32_t frame = names->nodes[node = cutter->path.items[cutter->path.count]].frame;
            stack->stack = extend(cutter, stack->stack, cutter->frames ? cutter->frames[frame] : frame);
            cutter->moved[node] = stack->stack + 1;
        }
    }
    free(cutter->moved);
}

/* Frames of two traces are the same if their text is. */
static uint32_t *match_frames(const struct td_stack_shape *shape)
{
    uint32_t own = (uint32_t)shape->source->names.frame_count,
             *frames = td_alloc(shape->frame_count - own, sizeof *frames);
    struct td_map by_key = {0};
    for (uint32_t frame = 0; frame < shape->frame_count; frame++) {
        uint32_t *first = td_map_at(&by_key, frame == own ? td_shape_key(shape, 0) : td_shape_key(shape, frame));
        *first = TD_MIN(*first, frame);
        if (frame >= own)
            frames[frame - own] = *first;
    }
    td_map_fini(&by_key);
    return frames;
}

static void reshape(struct td_stack_shape *shape, const struct td_tree_options *options, size_t new_count)
{
    bool has_two = shape->old_source && shape->old_source != shape->source;
    shape->frame_count += has_two ? shape->old_source->names.frame_count : 0;
    struct cutter cutter = {shape, td_shape_matches(shape, options->hide),
                            .folded = judge(shape, options->fold, td_shape_module)};
    td_trie_init(&shape->trie);
    cut_stacks(&cutter, &shape->source->names, 0, has_two ? new_count : shape->stacks.count);
    if (has_two) {
        cutter.frames = match_frames(shape);
        cut_stacks(&cutter, &shape->old_source->names, new_count, shape->stacks.count);
    }
    uint32_t *moved = td_trie_put_in_order(&shape->trie, &shape->own_ends);
    for (size_t i = 0; i < shape->stacks.count; i++)
        shape->stacks.items[i].stack = moved[shape->stacks.items[i].stack];
    shape->nodes = shape->trie.nodes.items;
    shape->ends = shape->own_ends;
    shape->node_count = shape->trie.nodes.count;
    free(moved);
    free(cutter.frames);
    free(cutter.hidden);
    free(cutter.folded);
    td_vec_free(&cutter.path);
}

/* In the order of their nodes, which keeps together those that begin alike. */
static void sort_stacks(struct td_stack_shape *shape)
{
    size_t count = shape->stacks.count;
    struct td_tree_stack *sorted = td_resize(NULL, count, sizeof *sorted);
    uint64_t *keys = td_resize(NULL, count, sizeof *keys);
    uint32_t *order = td_resize(NULL, count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        keys[order[i] = i] = shape->stacks.items[i].stack;
    td_sort(keys, order, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = shape->stacks.items[order[i]];
    free(shape->stacks.items);
    shape->stacks.items = sorted;
    shape->stacks.capacity = count;
    free(keys);
    free(order);
}

bool td_shape_init(struct td_stack_shape *shape, const struct td_query *query, const struct td_tree_options *options,
                   struct td_error *err)
{
    const struct td_names *names = &query->source->names;
    *shape = (struct td_stack_shape){query->source, .old_source = options->old ? options->old->source : NULL};
    bool ok = add_stacks(shape, query, options, err);
    size_t new_count = shape->stacks.count;
    if (!ok || (options->old && !add_stacks(shape, options->old, options, err))) {
        shape->stacks.count = 0;
        return false;
    }
    shape->nodes = names->nodes;
    shape->ends = names->ends;
    shape->node_count = names->node_count;
    shape->frame_count = names->frame_count;
    if (options->hide || options->fold || (options->old && shape->old_source != shape->source))
        reshape(shape, options, new_count);
    sort_stacks(shape);
    return td_regex_check(options->hide, err) && td_regex_check(options->fold, err);
}

void td_shape_fini(struct td_stack_shape *shape)
{
    td_vec_free(&shape->stacks);
    td_trie_fini(&shape->trie);
    free(shape->own_ends);
    shape->own_ends = NULL;
}
