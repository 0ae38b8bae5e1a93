#include "symbols/names.h"

#include "base/sort.h"
#include "symbols/elf.h"
#include "symbols/kallsyms.h"

#include <inttypes.h>
#include <libiberty/demangle.h>

enum part {
    STRING_BYTES = TD_BASIS_PARTS,
    STRING_OFFSETS,
    FRAMES,
    NODES,
    ENDS,
    FRAME_OF_RAW,
    STACK_OF_RAW,
    PART_COUNT
};

struct td_namer {
    struct td_interner strings;
    TD_VEC(struct td_named_frame) frames;
    struct td_trie stacks;
    uint32_t *ends, *frame_of_raw, *stack_of_raw;

    /* Only while it works. */
    const struct td_trace *trace;
    const struct td_symbol_options *options;
    struct td_basis *basis;
    struct td_symtab kernel;
    bool kernel_tried;
    struct td_map frame_ids;
    struct td_text text;
};

static void note_refusal(struct td_namer *namer, const struct td_error *why_not)
{
    if (why_not->code == TD_OK)
        return;
    char *sentence = td_format("%s, so its names are not used.", why_not->message);
    td_basis_add_notice(namer->basis, sentence);
    free(sentence);
}

/* Returns `own`, filled for `module`, or the table that the kernel shares with its modules. */
static const struct td_symtab *load_symbols(struct td_namer *namer, const struct td_module *module,
                                            struct td_symtab *own)
{
    struct td_error why_not = {0};
    bool in_kallsyms = module->kind == TD_MODULE_KERNEL || module->kind == TD_MODULE_KERNEL_PART;
    if (module->kind == TD_MODULE_ELF)
        td_elf_load(own, namer->trace, module, namer->options->symfs, namer->basis, &why_not);
    if (in_kallsyms && !namer->kernel_tried)
        td_kallsyms_load(&namer->kernel, namer->trace, namer->options->kallsyms, namer->basis, &why_not);
    if (in_kallsyms && !namer->kernel_tried && !namer->kernel.symbols.count && why_not.code == TD_OK)
        td_basis_add_notice(namer->basis,
                            "Kernel functions have no names, so waits are harder to tell apart. "
                            "Give the recorded machine's /proc/kallsyms as --kallsyms, and its files as --symfs.");
    namer->kernel_tried |= in_kallsyms;
    note_refusal(namer, &why_not);
    return in_kallsyms ? &namer->kernel : own;
}

/* A call that never returns can be its function's last instruction, so a return address is looked up one byte back.
 * Kernel stacks also hold interrupted addresses, which are exact, and kernel functions are padded. */
static const char *find_function(const struct td_symtab *table, const struct td_module *module,
                                 const struct td_frame *frame)
{
    uint64_t address = module->base + frame->offset;
    const char *name = frame->is_return && !module->in_kernel ? td_symtab_find(table, address - 1) : NULL;
    return name ? name : td_symtab_find(table, address);
}

static uint32_t name_frame(struct td_namer *namer, const struct td_module *module, uint64_t offset, const char *symbol)
{
    const char *module_name = td_trace_text(namer->trace, module->name);
    char *demangled = symbol && *symbol == '_' ? cplus_demangle(symbol, DMGL_AUTO) : NULL;

    td_text_truncate(&namer->text, 0);
    td_text_add(&namer->text, *module_name ? module_name : "[unknown]");
    td_text_add(&namer->text, "!");
    size_t function_at = namer->text.length;
    if (symbol)
        td_text_add(&namer->text, demangled ? demangled : symbol);
    else
        td_text_printf(&namer->text, "0x%" PRIx64, offset);
    free(demangled);

    uint32_t text = td_intern(&namer->strings, namer->text.bytes), *id = td_map_at(&namer->frame_ids, text);
    if (*id == TD_NONE) {
        *id = (uint32_t)namer->frames.count;
        td_vec_push(&namer->frames, (struct td_named_frame){text, td_intern(&namer->strings, module_name),
                                                            td_intern(&namer->strings, namer->text.bytes + function_at),
                                                            symbol != NULL, module->in_kernel});
    }
    return *id;
}

/* Goes module by module, so that only one file's symbols are in memory at a time. */
static bool name_frames(struct td_namer *namer, const struct td_progress *progress, struct td_error *err)
{
    const struct td_trace *trace = namer->trace;
    size_t count = trace->frame_count - 1;
    uint64_t *modules = td_alloc(count, sizeof *modules);
    uint32_t *order = td_alloc(count, sizeof *order);
    bool ok = true;

    for (size_t i = 0; i < count; i++) {
        order[i] = (uint32_t)i + 1;
        modules[i] = trace->frames[i + 1].module < trace->module_count ? trace->frames[i + 1].module : 0;
    }
    td_sort(modules, order, count);
    for (size_t i = 0; ok && i < count;) {
        const struct td_module *module = &trace->modules[modules[i]];
        struct td_symtab own = {0};
        const struct td_symtab *table = load_symbols(namer, module, &own);
        for (uint64_t current = modules[i]; i < count && modules[i] == current; i++) {
            const struct td_frame *frame = &trace->frames[order[i]];
            namer->frame_of_raw[order[i]] =
                name_frame(namer, module, frame->offset, find_function(table, module, frame));
        }
        td_symtab_fini(&own);
        ok = td_progress_report(progress, "Reading symbols", i, count, err);
    }
    free(modules);
    free(order);
    return ok;
}

/* Fills `path` with the raw nodes from `node` up to the first that `named` has, and returns that one. */
static uint32_t climb(const struct td_trace *trace, uint32_t node, const uint32_t *named, td_ids *path)
{
    path->count = 0;
    for (; node && node < trace->node_count && !(named && named[node]) && trace->nodes[node].parent < node;
         node = trace->nodes[node].parent)
        td_vec_push(path, node);
    return node < trace->node_count ? node : 0;
}

static uint32_t add_frame(struct td_namer *namer, uint32_t onto, uint32_t raw_node)
{
    uint32_t frame = namer->trace->nodes[raw_node].frame;
    return td_trie_child(&namer->stacks, onto, frame < namer->trace->frame_count ? namer->frame_of_raw[frame] : 0);
}

static void name_stacks(struct td_namer *namer)
{
    const struct td_trace *trace = namer->trace;
    uint32_t *named = td_alloc(trace->node_count, sizeof *named); /* of each raw path, once it is needed */
    td_ids path = {0};

    for (size_t i = 0; i < trace->stack_count; i++) {
        const struct td_stack *stack = &trace->stacks[i];
        uint32_t node = named[climb(trace, stack->outer ? stack->outer : stack->inner, named, &path)];
        while (path.count--)
            node = named[path.items[path.count]] = add_frame(namer, node, path.items[path.count]);
        for (climb(trace, stack->outer ? stack->inner : 0, NULL, &path); path.count--;)
            node = add_frame(namer, node, path.items[path.count]);
        namer->stack_of_raw[i] = node;
    }
    td_vec_free(&path);
    free(named);
}

static void renumber_stacks(struct td_namer *namer)
{
    uint32_t *moved = td_trie_put_in_order(&namer->stacks, &namer->ends);
    for (size_t i = 0; i < namer->trace->stack_count; i++)
        namer->stack_of_raw[i] = moved[namer->stack_of_raw[i]];
    free(moved);
}

static bool make_names(struct td_namer *namer, struct td_cursor *parts, const struct td_progress *progress,
                       struct td_error *err)
{
    const struct td_trace *trace = namer->trace;
    namer->frame_of_raw = td_alloc(trace->frame_count, sizeof *namer->frame_of_raw);
    namer->stack_of_raw = td_alloc(trace->stack_count, sizeof *namer->stack_of_raw);
    td_interner_init(&namer->strings);
    td_trie_init(&namer->stacks);
    td_vec_push(&namer->frames, (struct td_named_frame){0});

    bool ok = name_frames(namer, progress, err);
    if (ok)
        name_stacks(namer);
    renumber_stacks(namer);
    td_symtab_fini(&namer->kernel);
    td_map_fini(&namer->frame_ids);
    td_text_fini(&namer->text);

    parts[STRING_BYTES] = TD_MEMO_PART(namer->strings.bytes.bytes, namer->strings.bytes.length);
    parts[STRING_OFFSETS] = TD_MEMO_PART(namer->strings.offsets.items, namer->strings.offsets.count);
    parts[FRAMES] = TD_MEMO_PART(namer->frames.items, namer->frames.count);
    parts[NODES] = TD_MEMO_PART(namer->stacks.nodes.items, namer->stacks.nodes.count);
    parts[ENDS] = TD_MEMO_PART(namer->ends, namer->stacks.nodes.count);
    parts[FRAME_OF_RAW] = TD_MEMO_PART(namer->frame_of_raw, trace->frame_count);
    parts[STACK_OF_RAW] = TD_MEMO_PART(namer->stack_of_raw, trace->stack_count);
    return ok;
}

bool td_names_load(struct td_names *names, struct td_basis *basis, const struct td_trace *trace,
                   const struct td_symbol_options *options, const struct td_progress *progress, struct td_error *err)
{
    const struct td_memo_name name = td_basis_memo(trace, options, ".names");
    struct td_cursor parts[PART_COUNT];

    *names = (struct td_names){0};
    if (!td_basis_open_memo(basis, &names->memo, name, parts, PART_COUNT)) {
        td_basis_fini(basis);
        names->namer = td_alloc(1, sizeof *names->namer);
        *names->namer = (struct td_namer){.trace = trace, .options = options, .basis = basis};
        if (!make_names(names->namer, parts, progress, err)) {
            td_names_fini(names);
            return false;
        }
        td_basis_write_memo(basis, name, parts, PART_COUNT);
    }
    names->strings = (struct td_strings){(const char *)parts[STRING_BYTES].pos, (const void *)parts[STRING_OFFSETS].pos,
                                         parts[STRING_BYTES].left, parts[STRING_OFFSETS].left / sizeof(uint64_t)};
    names->frames = (const void *)parts[FRAMES].pos;
    names->frame_count = parts[FRAMES].left / sizeof *names->frames;
    names->nodes = (const void *)parts[NODES].pos;
    names->node_count = parts[NODES].left / sizeof *names->nodes;
    names->ends = (const void *)parts[ENDS].pos;
    names->frame_of_raw = (const void *)parts[FRAME_OF_RAW].pos;
    names->stack_of_raw = (const void *)parts[STACK_OF_RAW].pos;
    return true;
}

void td_names_fini(struct td_names *names)
{
    struct td_namer *namer = names->namer;
    if (namer) {
        td_interner_fini(&namer->strings);
        td_vec_free(&namer->frames);
        td_trie_fini(&namer->stacks);
        free(namer->ends);
        free(namer->frame_of_raw);
        free(namer->stack_of_raw);
        free(namer);
    }
    td_index_close(&names->memo);
    *names = (struct td_names){0};
}
