#include "symbols/names.h"

#include "base/sort.h"
#include "symbols/elf.h"
#include "symbols/kallsyms.h"

#include <inttypes.h>
#include <libiberty/demangle.h>

struct namer {
    struct td_names *names;
    const struct td_trace *trace;
    const struct td_symbol_options *options;
    struct td_symtab kernel;
    bool kernel_tried;
    struct td_map frame_ids;
    struct td_text text;
};

static void add_notice(struct namer *namer, const char *sentence)
{
    size_t known = namer->names->strings.offsets.count;
    uint32_t id = td_intern(&namer->names->strings, sentence);
    if (id >= known)
        td_vec_push(&namer->names->notices, id);
}

static void note_refusal(struct namer *namer, const struct td_error *why_not)
{
    if (why_not->code == TD_OK)
        return;
    char *sentence = td_format("%s, so its names are not used.", why_not->message);
    add_notice(namer, sentence);
    free(sentence);
}

/* Returns `own`, filled for `module`, or the table that the kernel shares with its modules. */
static const struct td_symtab *load_symbols(struct namer *namer, const struct td_module *module, struct td_symtab *own)
{
    struct td_error why_not = {0};
    bool in_kallsyms = module->kind == TD_MODULE_KERNEL || module->kind == TD_MODULE_KERNEL_PART;
    if (module->kind == TD_MODULE_ELF)
        td_elf_load(own, namer->trace, module, namer->options->symfs, &why_not);
    if (in_kallsyms && !namer->kernel_tried)
        td_kallsyms_load(&namer->kernel, namer->trace, namer->options->kallsyms, &why_not);
    if (in_kallsyms && !namer->kernel_tried && !namer->kernel.symbols.count && why_not.code == TD_OK)
        add_notice(namer, "Kernel functions have no names, so waits are harder to tell apart. "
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

static uint32_t name_frame(struct namer *namer, const struct td_module *module, uint64_t offset, const char *symbol)
{
    struct td_names *names = namer->names;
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

    uint32_t text = td_intern(&names->strings, namer->text.bytes), *id = td_map_at(&namer->frame_ids, text);
    if (*id == TD_NONE) {
        *id = (uint32_t)names->frames.count;
        td_vec_push(&names->frames, (struct td_named_frame){text, td_intern(&names->strings, module_name),
                                                            td_intern(&names->strings, namer->text.bytes + function_at),
                                                            symbol != NULL, module->in_kernel});
    }
    return *id;
}

/* Goes module by module, so that only one file's symbols are in memory at a time. */
static bool name_frames(struct namer *namer, const struct td_progress *progress, struct td_error *err)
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
            namer->names->frame_of_raw[order[i]] =
                name_frame(namer, module, frame->offset, find_function(table, module, frame));
        }
        td_symtab_fini(&own);
        ok = td_progress_report(progress, "Reading symbols", i, count, err);
    }
    free(modules);
    free(order);
    return ok;
}

/* Appends the named frames of the raw path `node` to the named path `onto`. `path` is scratch space. */
static uint32_t graft(struct td_names *names, const struct td_trace *trace, uint32_t onto, uint32_t node, td_ids *path)
{
    path->count = 0;
    for (; node && node < trace->node_count && trace->nodes[node].parent < node; node = trace->nodes[node].parent)
        td_vec_push(path,
                    trace->nodes[node].frame < trace->frame_count ? names->frame_of_raw[trace->nodes[node].frame] : 0);
    while (path->count)
        onto = td_trie_child(&names->stacks, onto, path->items[--path->count]);
    return onto;
}

static void name_stacks(struct td_names *names, const struct td_trace *trace)
{
    uint32_t *named = td_alloc(trace->node_count, sizeof *named); /* of each raw path, once it is needed */
    td_ids path = {0};

    for (size_t i = 0; i < trace->stack_count; i++) {
        const struct td_stack *stack = &trace->stacks[i];
        uint32_t base = stack->outer ? stack->outer : stack->inner;
        if (base >= trace->node_count)
            continue;
        if (!named[base])
            named[base] = graft(names, trace, 0, base, &path);
        names->stack_of_raw[i] = stack->outer ? graft(names, trace, named[base], stack->inner, &path) : named[base];
    }
    td_vec_free(&path);
    free(named);
}

bool td_names_load(struct td_names *names, const struct td_trace *trace, const struct td_symbol_options *options,
                   const struct td_progress *progress, struct td_error *err)
{
    struct namer namer = {.names = names, .trace = trace, .options = options};
    *names = (struct td_names){
        .frame_of_raw = td_alloc(trace->frame_count, sizeof *names->frame_of_raw),
        .stack_of_raw = td_alloc(trace->stack_count, sizeof *names->stack_of_raw),
    };
    td_interner_init(&names->strings);
    td_trie_init(&names->stacks);
    td_vec_push(&names->frames, (struct td_named_frame){0});

    bool ok = name_frames(&namer, progress, err);
    if (ok)
        name_stacks(names, trace);
    else
        td_names_fini(names);
    td_symtab_fini(&namer.kernel);
    td_map_fini(&namer.frame_ids);
    td_text_fini(&namer.text);
    return ok;
}

void td_names_fini(struct td_names *names)
{
    td_interner_fini(&names->strings);
    td_vec_free(&names->frames);
    td_trie_fini(&names->stacks);
    td_vec_free(&names->notices);
    free(names->frame_of_raw);
    free(names->stack_of_raw);
    *names = (struct td_names){0};
}
