#include "model/builder.h"

#include <inttypes.h>

enum { LONGEST_INTERNED_BYTES = 32 };

int64_t td_datum_rounded(struct td_datum datum)
{
    double real;
    if (datum.kind != TD_DATUM_REAL)
        return datum.kind < TD_DATUM_REAL ? (int64_t)datum.number : TD_NULL;
    memcpy(&real, &datum.number, sizeof real);
    return real > (double)-TD_TIME_MAX && real < (double)TD_TIME_MAX ? (int64_t)(real + (real < 0 ? -0.5 : 0.5))
                                                                     : TD_NULL;
}

void td_datum_add_text(struct td_datum datum, struct td_text *text)
{
    double real;
    switch (datum.kind) {
    case TD_DATUM_SIGNED:
    case TD_DATUM_UNSIGNED: {
        bool negative = datum.kind == TD_DATUM_SIGNED && datum.number >> 63;
        td_text_append(text, "-", negative);
        td_text_add_decimal(text, negative ? -datum.number : datum.number);
        break;
    }
    case TD_DATUM_HEX:
        td_text_printf(text, "0x%" PRIx64, datum.number);
        break;
    case TD_DATUM_FLAG:
        td_text_add(text, datum.number ? "true" : "false");
        break;
    case TD_DATUM_REAL:
        memcpy(&real, &datum.number, sizeof real);
        td_text_printf(text, "%.*g", (double)(float)real == real ? 7 : 15, real);
        break;
    case TD_DATUM_TEXT:
        datum.bytes = td_cursor_text(&datum.bytes);
        td_text_append(text, datum.bytes.pos, datum.bytes.left);
        break;
    default:
        while (datum.bytes.left) {
            uint8_t byte = td_cursor_u8(&datum.bytes);
            td_text_append(text, (const char[]){"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]}, 2);
        }
    }
}

uint32_t td_event_add(struct td_builder *builder, struct td_site site, uint32_t provider, uint32_t name, uint32_t stack)
{
    struct td_table_writer *table = &builder->tables[TD_EVENTS];
    *(struct td_event *)td_table_append(table) = (struct td_event){
        site.origin.time_ns, site.origin.thread, stack, provider, name, builder->events.fields.count, site.cpu};
    return table->count - 1;
}

static void note_name(struct td_events *events, uint32_t name, enum td_datum_kind kind)
{
    uint32_t *id = td_map_at(&events->name_ids, name);
    td_vec_reserve(&events->names, events->names.count + 1);
    if (*id == TD_NONE) {
        *id = (uint32_t)events->names.count;
        td_vec_push(&events->names, (struct td_field_name){name, 0});
    }
    events->names.items[*id].kinds |= 1U << kind;
}

/* Whether a column of numbers can hold it as it is. */
static bool is_plain(struct td_datum datum)
{
    return datum.kind > TD_DATUM_HEX ||
           (datum.kind == TD_DATUM_UNSIGNED ? datum.number <= INT64_MAX : (int64_t)datum.number != TD_NULL);
}

void td_event_add_field(struct td_builder *builder, uint32_t name, struct td_datum datum)
{
    struct td_events *events = &builder->events;
    if (!(builder->facts.features & TD_LISTS_EVENTS))
        return;
    if (datum.kind == TD_DATUM_BYTES && datum.bytes.left <= LONGEST_INTERNED_BYTES) {
        td_text_truncate(&events->hex, 0);
        td_datum_add_text(datum, &events->hex);
        datum = td_datum_of_text(td_text_get(&events->hex));
    }
    if (datum.kind >= TD_DATUM_TEXT)
        datum.number = datum.kind == TD_DATUM_TEXT ? td_intern_bytes(&builder->strings, datum.bytes) : datum.bytes.left;
    note_name(events, name, is_plain(datum) ? datum.kind : TD_DATUM_BYTES);
    *(struct td_event_field *)td_table_append(&events->fields) =
        (struct td_event_field){(int64_t)datum.number, name, (uint8_t)datum.kind};

    while (datum.kind == TD_DATUM_BYTES && datum.bytes.left) {
        uint64_t word = td_cursor_uint(&datum.bytes, TD_MIN(datum.bytes.left, sizeof word));
        *(struct td_event_field *)td_table_append(&events->fields) =
            (struct td_event_field){(int64_t)word, 0, TD_DATUM_MORE_BYTES};
    }
}

void td_events_write(struct td_builder *builder)
{
    struct td_events *events = &builder->events;
    td_table_finish(&events->fields, TD_SECTION_FIELDS);
    td_index_add_section(&builder->index, TD_SECTION_FIELD_NAMES, events->names.items, events->names.count,
                         sizeof *events->names.items);
}

void td_events_fini(struct td_events *events)
{
    td_table_writer_fini(&events->fields);
    td_map_fini(&events->name_ids);
    td_vec_free(&events->names);
    td_text_fini(&events->hex);
}
