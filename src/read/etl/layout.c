#include "read/etl/layout.h"

#include <assert.h>
#include <ctype.h>

#define FIELD_NAME(name) #name,

static const char *const field_names[] = {TD_ETL_FIELDS(FIELD_NAME)};

/* A number after one of the last three is a length. */
static const struct {
    const char *name;
    enum td_etl_type type;
} types[] = {
    {"u32", TD_ETL_U32},       {"P", TD_ETL_POINTER},   {"wstr", TD_ETL_WIDE_TEXT}, {"u64", TD_ETL_U64},
    {"size", TD_ETL_SIZE},     {"x32", TD_ETL_HEX32},   {"u8", TD_ETL_U8},          {"u16", TD_ETL_U16},
    {"i8", TD_ETL_I8},         {"i16", TD_ETL_I16},     {"i32", TD_ETL_I32},        {"f32", TD_ETL_F32},
    {"f64", TD_ETL_F64},       {"x64", TD_ETL_HEX64},   {"astr", TD_ETL_TEXT},      {"guid", TD_ETL_GUID},
    {"date", TD_ETL_FILETIME}, {"owner", TD_ETL_OWNER}, {"ip4", TD_ETL_IPV4},       {"ip6", TD_ETL_IPV6},
    {"port", TD_ETL_PORT},     {"rest", TD_ETL_REST},   {"pad", TD_ETL_PADDING},    {"bytes", TD_ETL_BINARY},
    {"w", TD_ETL_WIDE_TEXT},
};

/* Consumes up to the next of `ends`, and then what divides words. */
static struct td_cursor next_word(const char **rest, const char *ends)
{
    const struct td_cursor word = td_cursor_over(*rest, strcspn(*rest, ends));
    *rest += word.left + strspn(*rest + word.left, " ,");
    return word;
}

static struct td_etl_property next_property(struct td_etl_shapes *shapes, const char **rest)
{
    const struct td_cursor type = next_word(rest, " ,");
    size_t i = 0;
    while (i + 1 < TD_COUNT(types) && !td_cursor_starts_with(type, types[i].name))
        i++;
    assert(td_cursor_starts_with(type, types[i].name));
    const char *length = (const char *)type.pos + strlen(types[i].name);
    return (struct td_etl_property){
        .name = types[i].type == TD_ETL_PADDING ? 0 : td_intern_bytes(&shapes->strings, next_word(rest, " ,")),
        .length = (uint16_t)(isdigit((unsigned char)*length) ? strtoul(length, NULL, 10) : 0),
        .type = (uint8_t)types[i].type,
    };
}

static void place_fields(const struct td_etl_property *properties, size_t count, size_t required, size_t pointer_size,
                         struct td_etl_places *places)
{
    size_t offset = 0;
    bool is_fixed = true;
    for (size_t i = 0; i < count; i++) {
        const struct td_etl_property *property = &properties[i];
        size_t size = td_etl_type_size(property->type, pointer_size);
        if (property->name - 1 < TD_ETL_FIELD_COUNT)
            places->of[property->name - 1] =
                (struct td_etl_place){(uint16_t)offset, (uint8_t)(is_fixed && size <= 8 ? size : 0), (uint8_t)(i + 1)};
        size += (size_t)property->length * (property->type == TD_ETL_WIDE_TEXT ? 2 : 1);
        is_fixed &= size > 0;
        offset += is_fixed ? size : 0;
        places->least_size = i < required ? (uint16_t)offset : places->least_size;
    }
}

static struct td_etl_shape add_fields(struct td_etl_shapes *shapes, const char *rest, struct td_etl_places places[2])
{
    size_t first = shapes->properties.count, required = SIZE_MAX;
    while (*rest) {
        if (*rest == '|') {
            next_word(&rest, " ");
            required = shapes->properties.count - first;
        }
        td_vec_push(&shapes->properties, next_property(shapes, &rest));
    }
    uint16_t count = (uint16_t)(shapes->properties.count - first);
    place_fields(shapes->properties.items + first, count, required, 4, &places[0]);
    place_fields(shapes->properties.items + first, count, required, 8, &places[1]);
    return (struct td_etl_shape){.first_property = (uint32_t)first, .top_count = count, .property_count = count};
}

static void declare(struct td_etl_layouts *layouts, const struct td_etl_declaration *declared,
                    struct td_etl_places places[2], struct td_interner *trace_strings)
{
    const struct td_etl_group_name *group = &td_etl_group_names[declared->group];
    struct td_interner *strings = &layouts->shapes.strings;
    struct td_etl_shape shape = add_fields(&layouts->shapes, declared->fields, places);
    struct td_text name = {0};

    shape.provider = td_intern(strings, group->provider);
    for (const char *rest = declared->events; *rest;) {
        uint16_t *newest = &layouts->newest[(size_t)declared->group << 8 |
                                            (uint8_t)strtoul((const char *)next_word(&rest, " ").pos, NULL, 16)];
        const struct td_cursor own = next_word(&rest, ",/");
        uint32_t type = *rest == '/' ? td_intern_bytes(trace_strings, td_cursor_at(next_word(&rest, ","), 1)) : 0;
        td_text_truncate(&name, 0);
        td_text_add(&name, group->task);
        td_text_append(&name, own.pos, own.left);
        shape.task = shape.name = td_intern(strings, name.bytes);
        for (size_t i = 0; i < 2; i++)
            td_vec_push(&layouts->all,
                        (struct td_etl_layout){declared->decode, &places[i], shape, type, *newest, declared->since});
        *newest = (uint16_t)(layouts->all.count - 1);
    }
    td_text_fini(&name);
}

struct td_etl_layouts *td_etl_layouts_new(struct td_interner *trace_strings)
{
    struct td_etl_layouts *layouts = td_alloc_apart(sizeof *layouts);
    layouts->places = td_alloc_apart(2 * td_etl_declaration_count * sizeof *layouts->places);
    td_interner_init(&layouts->shapes.strings);
    for (size_t i = 0; i < TD_ETL_FIELD_COUNT; i++) /* so that each one's id is its number plus one */
        td_intern(&layouts->shapes.strings, field_names[i]);
    for (size_t i = 0; i < td_etl_declaration_count; i++)
        declare(layouts, &td_etl_declarations[i], &layouts->places[2 * i], trace_strings);
    return layouts;
}

void td_etl_layouts_free(struct td_etl_layouts *layouts)
{
    td_interner_fini(&layouts->shapes.strings);
    td_vec_free(&layouts->shapes.properties);
    td_vec_free(&layouts->all);
    free(layouts->places);
    free(layouts);
}

struct td_datum td_etl_find(const struct td_etl_layouts *layouts, const struct td_etl_record *record,
                            enum td_etl_field field, struct td_text *scratch)
{
    const struct td_etl_property *properties = layouts->shapes.properties.items + record->layout->shape.first_property;
    size_t count = record->layout->places->of[field].index;
    struct td_cursor payload = td_etl_payload(record), bytes = {0};
    for (size_t i = 0; i < count; i++)
        bytes = td_etl_take_value(&payload, properties[i].type, properties[i].length, record->pointer_size);
    return td_etl_datum(bytes, count && !payload.overrun ? properties[count - 1].type : TD_ETL_WIDE_TEXT, scratch);
}
