#include "model/trace.h"

#define OPEN_SECTION(trace, section, items, count) \
    ((trace)->items = td_index_section(&(trace)->index, section, sizeof *(trace)->items, &(trace)->count))

static bool open_facts(struct td_trace *trace)
{
    size_t count;
    const struct td_facts *facts = td_index_section(&trace->index, TD_SECTION_FACTS, sizeof *facts, &count);
    if (count != 1 || facts->duration_ns < 0 || facts->duration_ns > TD_TIME_MAX || facts->cpus > TD_MAX_CPUS)
        return false;
    trace->facts = *facts;

    const struct td_span *gaps = td_index_section(&trace->index, TD_SECTION_GAPS, sizeof *gaps, &count);
    for (size_t i = 0; i < count; i++)
        td_spans_add(&trace->gaps, td_span_clip(gaps[i], td_trace_span(trace)));
    return true;
}

static bool open_sections(struct td_trace *trace)
{
    OPEN_SECTION(trace, TD_SECTION_STRING_BYTES, strings.bytes, strings.size);
    OPEN_SECTION(trace, TD_SECTION_STRING_OFFSETS, strings.offsets, strings.count);
    OPEN_SECTION(trace, TD_SECTION_NOTICES, notices, notice_count);
    OPEN_SECTION(trace, TD_SECTION_MODULES, modules, module_count);
    OPEN_SECTION(trace, TD_SECTION_FRAMES, frames, frame_count);
    OPEN_SECTION(trace, TD_SECTION_NODES, nodes, node_count);
    OPEN_SECTION(trace, TD_SECTION_STACKS, stacks, stack_count);
    OPEN_SECTION(trace, TD_SECTION_DUMPS, dumps, dump_count);
    OPEN_SECTION(trace, TD_SECTION_MAPPED, mapped, mapped_count);
    if (!trace->strings.size || trace->strings.bytes[trace->strings.size - 1] || !trace->module_count ||
        !trace->frame_count || !trace->node_count || !open_facts(trace))
        return false;
    for (size_t i = 0; i < TD_TABLE_COUNT; i++)
        if (!td_table_open(&trace->tables[i], &trace->index, i, &td_schemas[i].layout))
            return false;
    td_tracks_open(trace);
    OPEN_SECTION(trace, TD_SECTION_FIELD_NAMES, field_names, field_name_count);
    return td_table_open(&trace->fields, &trace->index, TD_SECTION_FIELDS, &td_event_field_layout);
}

bool td_trace_open(struct td_trace *trace, int fd, uint64_t identity, struct td_error *err)
{
    *trace = (struct td_trace){0};
    if (!td_index_open(&trace->index, fd, identity, err))
        return false;
    if (open_sections(trace))
        return true;
    td_trace_close(trace);
    return td_fail(err, TD_ERR_FORMAT, "the index is damaged");
}

void td_trace_close(struct td_trace *trace)
{
    free(trace->index_path);
    trace->index_path = NULL;
    td_vec_free(&trace->gaps);
    td_index_close(&trace->index);
}

static struct td_life load_life(const struct td_table *table, uint32_t row)
{
    struct td_life life = {.process = TD_NONE, .pid = TD_NONE, .tid = TD_NONE, .creator = TD_NONE};
    if (row < table->count)
        td_table_load(table, row, &life);
    return life;
}

struct td_life td_trace_thread(const struct td_trace *trace, uint32_t thread)
{
    return load_life(&trace->tables[TD_THREADS], thread);
}

struct td_life td_trace_process(const struct td_trace *trace, uint32_t process)
{
    return load_life(&trace->tables[TD_PROCESSES], process);
}

bool td_trace_is_kernel_thread(const struct td_trace *trace, uint32_t thread)
{
    const struct td_table *threads = &trace->tables[TD_THREADS];
    return thread < threads->count &&
           td_table_get(threads, (struct td_field)TD_FIELD(struct td_life, known), thread) & TD_OF_KERNEL;
}

void td_trace_each_of(const struct td_trace *trace, enum td_table_id id, struct td_span span, struct td_sieve sieve,
                      td_row_visitor *visit, void *context)
{
    const struct td_table *table = &trace->tables[id];
    void *fields = td_alloc(1, table->layout->row_size);
    for (uint32_t block = 0; block < table->block_count; block++) {
        if (table->blocks[block].time.end_ns < span.start_ns || table->blocks[block].time.start_ns >= span.end_ns)
            continue;
        const uint32_t *threads = td_table_cell(table, sieve.field, block * TD_BLOCK_ROWS);
        for (uint32_t i = 0, rows = (uint32_t)table->blocks[block].rows; i < rows; i++) {
            uint32_t row = block * TD_BLOCK_ROWS + i;
            if (sieve.wanted && (threads[i] >= trace->tables[TD_THREADS].count || !sieve.wanted[threads[i]]))
                continue;
            if (td_table_get(table, table->layout->end, row) < span.start_ns ||
                td_table_get(table, table->layout->start, row) >= span.end_ns)
                continue;
            td_table_load(table, row, fields);
            visit(context, row, fields);
        }
    }
    free(fields);
}

void td_trace_each(const struct td_trace *trace, enum td_table_id id, struct td_span span, td_row_visitor *visit,
                   void *context)
{
    td_trace_each_of(trace, id, span, (struct td_sieve){0}, visit, context);
}

void td_trace_add_thread_name(const struct td_trace *trace, uint32_t thread, struct td_text *text)
{
    const struct td_life life = td_trace_thread(trace, thread);
    if (life.process_name && life.name && life.name != life.process_name) {
        td_text_add_clean(text, td_trace_text(trace, life.process_name));
        td_text_add(text, "/");
    }
    uint32_t name = life.name ? life.name : life.process_name;
    td_text_add_clean(text, name ? td_trace_text(trace, name) : "thread");
}

void td_trace_add_thread_label(const struct td_trace *trace, uint32_t thread, struct td_text *text)
{
    uint32_t tid = td_trace_thread(trace, thread).tid;
    td_trace_add_thread_name(trace, thread, text);
    if (tid != TD_NONE)
        td_text_printf(text, " %u", tid);
}
