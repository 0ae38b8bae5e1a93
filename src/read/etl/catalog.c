#include "read/etl/catalog.h"

#include <xxhash.h>

enum {
    EVENT_INFO = TD_ETL_DESCRIPTIONS << 8 | 32,
    MAP_INFO,
    MANIFEST_MAGIC = 0x5b,
    LONGEST_MANIFEST = 64 << 20,
    /* In a description. */
    PROPERTIES_AT = 112,
    IS_STRUCT = 1,
    LENGTH_BY_SIBLING = 2,
    COUNT_BY_SIBLING = 4,
    MAP_IS_BITS = 2,
    MAP_TEXTS_AT = 16,
};

/* Providers that traces often do not describe. */
static const struct {
    const char *guid, *name;
} well_known[] = {
    {"e13c0d23-ccbc-4e12-931b-d9cc2eee27e4", "Microsoft-Windows-DotNETRuntime"},
    {"a669021c-c450-4609-a035-5af59af4df18", "Microsoft-Windows-DotNETRuntimeRundown"},
    {"763fd754-7086-4dfe-95eb-c01a46faf4ca", "Microsoft-Windows-DotNETRuntimePrivate"},
    {"22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716", "Microsoft-Windows-Kernel-Process"},
};

void td_etl_catalog_init(struct td_etl_catalog *catalog)
{
    *catalog = (struct td_etl_catalog){0};
    td_interner_init(&catalog->shapes.strings);
}

void td_etl_catalog_fini(struct td_etl_catalog *catalog)
{
    struct td_map *maps[] = {&catalog->ids,    &catalog->provider_names,     &catalog->draft_ids,
                             &catalog->learnt, &catalog->shapes.value_names, &catalog->shapes.bit_maps};
    for (size_t i = 0; i < TD_COUNT(maps); i++)
        td_map_fini(maps[i]);
    for (size_t i = 0; i < catalog->drafts.count; i++)
        td_text_fini(&catalog->drafts.items[i].xml);
    td_vec_free(&catalog->drafts);
    td_vec_free(&catalog->all);
    td_vec_free(&catalog->shapes.properties);
    td_interner_fini(&catalog->shapes.strings);
}

uint64_t td_etl_guid_key(struct td_cursor guid)
{
    return XXH3_64bits(guid.pos, guid.left);
}

void td_etl_catalog_add(struct td_etl_catalog *catalog, uint64_t key, struct td_etl_shape shape, const char *task,
                        const char *opcode)
{
    opcode += strncmp(opcode, "win:", strlen("win:")) == 0 ? strlen("win:") : 0;
    char *name = td_format(*opcode && strcmp(opcode, "Info") != 0 ? "%s/%s" : "%s", task, opcode);
    shape.name = td_intern(&catalog->shapes.strings, name);
    shape.task = td_intern(&catalog->shapes.strings, task);
    shape.property_count = (uint16_t)TD_MIN(catalog->shapes.properties.count - shape.first_property, UINT16_MAX);
    *td_map_at(&catalog->ids, key) = (uint32_t)catalog->all.count;
    td_vec_push(&catalog->all, shape);
    free(name);
}

/* Consumes an offset into `base`, and returns the text there, for the caller to free. */
static char *text_at(struct td_cursor base, struct td_cursor *offset)
{
    struct td_text text = {0};
    uint32_t at = td_cursor_u32(offset);
    base = td_cursor_at(base, at);
    if (at)
        td_text_add_utf16(&text, &base);
    char *trimmed = td_format("%s", text.bytes ? td_trim(text.bytes) : "");
    td_text_fini(&text);
    return trimmed;
}

static uint32_t intern_at(struct td_etl_catalog *catalog, struct td_cursor base, struct td_cursor *offset)
{
    char *text = text_at(base, offset);
    uint32_t id = td_intern(&catalog->shapes.strings, text);
    free(text);
    return id;
}

static void read_property(struct td_etl_catalog *catalog, uint64_t provider, struct td_cursor info, struct td_cursor *c)
{
    enum {
        SHOWS_BOOLEAN = 13,
        SHOWS_HEX8 = 16,
        SHOWS_HEX64 = 19,
        SHOWS_PORT = 22,
        SHOWS_IPV4,
        SHOWS_IPV6,
        WIDE_CHAR = 306,
        CHAR,
        SIZE
    };
    uint32_t flags = td_cursor_u32(c);
    struct td_etl_property property = {.name = intern_at(catalog, info, c)};
    uint16_t type = td_cursor_u16(c), format = td_cursor_u16(c);
    uint32_t map = intern_at(catalog, info, c);
    property.count = td_cursor_u16(c);
    property.length = td_cursor_u16(c);
    td_cursor_skip(c, 4);

    property.flags = (uint8_t)((flags & COUNT_BY_SIBLING ? TD_ETL_IS_ARRAY | TD_ETL_COUNT_BY_SIBLING
                                : property.count > 1     ? TD_ETL_IS_ARRAY
                                                         : 0) |
                               (flags & LENGTH_BY_SIBLING ? TD_ETL_LENGTH_BY_SIBLING : 0));
    if (flags & IS_STRUCT) {
        property.type = TD_ETL_STRUCT;
        property.first_member = type;
        property.member_count = format;
    } else {
        property.map = map ? td_hash_add(provider, map) : 0;
        property.flags |= (format == SHOWS_BOOLEAN ? TD_ETL_SHOWS_FLAG : 0) |
                          (format >= SHOWS_HEX8 && format <= SHOWS_HEX64 ? TD_ETL_SHOWS_HEX : 0) |
                          (type == WIDE_CHAR || type == CHAR ? TD_ETL_SHOWS_TEXT : 0);
        property.type = format == SHOWS_PORT && type == TD_ETL_U16                                      ? TD_ETL_PORT
                        : format == SHOWS_IPV4 && type == TD_ETL_U32                                    ? TD_ETL_IPV4
                        : format == SHOWS_IPV6 && type == TD_ETL_BINARY && !(flags & LENGTH_BY_SIBLING) ? TD_ETL_IPV6
                        : type == WIDE_CHAR                                                             ? TD_ETL_U16
                        : type == CHAR                                                                  ? TD_ETL_U8
                        : type == SIZE                                                                  ? TD_ETL_SIZE
                                       : (uint8_t)(type < TD_ETL_STRUCT ? type : 0);
    }
    td_vec_push(&catalog->shapes.properties, property);
}

static void read_event_info(struct td_etl_catalog *catalog, struct td_cursor info)
{
    struct td_cursor c = info, names = td_cursor_at(info, 52), counts = td_cursor_at(info, 100),
                     properties = td_cursor_at(info, PROPERTIES_AT);
    uint64_t provider = td_etl_guid_key(td_cursor_split(&c, TD_ETL_GUID_SIZE));
    td_cursor_skip(&c, TD_ETL_GUID_SIZE);
    uint16_t id = td_cursor_u16(&c);
    uint32_t count = td_cursor_u32(&counts);
    const struct td_etl_shape shape = {intern_at(catalog, info, &names),
                                       .first_property = (uint32_t)catalog->shapes.properties.count,
                                       .top_count = (uint16_t)td_cursor_u32(&counts)};
    if (properties.overrun)
        return;

    td_cursor_skip(&names, 3 * sizeof(uint32_t));
    char *task = text_at(info, &names), *opcode = text_at(info, &names), *unnamed = td_format("EventID(%u)", id);
    for (; count && properties.left; count--)
        read_property(catalog, provider, info, &properties);
    td_etl_catalog_add(catalog, td_etl_event_key(provider, id, td_cursor_u8(&c)), shape, *task ? task : unnamed,
                       opcode);
    *td_map_at(&catalog->provider_names, provider) = shape.provider;
    free(task);
    free(opcode);
    free(unnamed);
}

static void read_map_info(struct td_etl_catalog *catalog, struct td_cursor c)
{
    const struct td_cursor base = td_cursor_at(c, MAP_TEXTS_AT);
    uint64_t provider = td_etl_guid_key(td_cursor_split(&c, TD_ETL_GUID_SIZE)),
             map = td_hash_add(provider, intern_at(catalog, base, &c));
    if (td_cursor_u32(&c) & MAP_IS_BITS)
        *td_map_at(&catalog->shapes.bit_maps, map) = 0;
    uint32_t count = td_cursor_u32(&c);
    for (td_cursor_skip(&c, 4); count && c.left; count--) {
        uint32_t name = intern_at(catalog, base, &c);
        *td_map_at(&catalog->shapes.value_names, td_etl_value_key(map, td_cursor_u32(&c))) = name;
    }
}

/* Each process that has the provider logs its manifest, and often more than once. */
static bool is_new(struct td_etl_catalog *catalog, struct td_cursor bytes)
{
    uint32_t *seen = td_map_at(&catalog->learnt, XXH3_64bits(bytes.pos, bytes.left));
    bool was_unseen = *seen == TD_NONE;
    *seen = 0;
    return was_unseen;
}

static void read_manifest_chunk(struct td_etl_catalog *catalog, uint64_t key, struct td_cursor c)
{
    uint32_t head = td_cursor_u32(&c);
    uint16_t count = td_cursor_u16(&c), index = td_cursor_u16(&c);
    if (head >> 24 != MANIFEST_MAGIC)
        return;
    uint32_t *id = td_map_at(&catalog->draft_ids, key);
    td_vec_reserve(&catalog->drafts, catalog->drafts.count + 1);
    if (*id == TD_NONE) {
        *id = (uint32_t)catalog->drafts.count;
        td_vec_push(&catalog->drafts, (struct td_etl_draft){0});
    }
    struct td_etl_draft *draft = &catalog->drafts.items[*id];
    if (!index)
        td_text_truncate(&draft->xml, draft->next_chunk = 0);
    if (index != draft->next_chunk || draft->xml.length > LONGEST_MANIFEST)
        return;
    td_text_append(&draft->xml, c.pos, c.left);
    if (++draft->next_chunk != count)
        return;

    struct td_cursor xml = td_cursor_over(draft->xml.bytes, draft->xml.length);
    struct td_error ignored; /* its events are then shown as bytes */
    if (is_new(catalog, xml))
        td_etl_manifest_read(catalog, td_cursor_text(&xml), &ignored);
    td_text_fini(&draft->xml);
}

void td_etl_catalog_learn(struct td_etl_catalog *catalog, const struct td_etl_record *record)
{
    const struct td_cursor payload = td_etl_payload(record);
    if (record->hook == EVENT_INFO && is_new(catalog, payload)) {
        read_event_info(catalog, payload);
    } else if (record->hook == MAP_INFO && is_new(catalog, payload)) {
        read_map_info(catalog, payload);
    } else if (record->family == TD_ETL_MODERN) {
        const struct td_etl_descriptor descriptor = td_etl_descriptor_of(record);
        if (descriptor.id == TD_ETL_MANIFEST_ID)
            read_manifest_chunk(catalog, td_hash_add(td_etl_guid_key(descriptor.provider), record->pid), payload);
    }
}

const struct td_etl_shape *td_etl_catalog_find(struct td_etl_catalog *catalog, const struct td_etl_record *record)
{
    if (record->family != TD_ETL_MODERN)
        return NULL;
    const struct td_etl_descriptor descriptor = td_etl_descriptor_of(record);
    const struct td_cursor schema = td_etl_item_of(record, TD_ETL_ITEM_SCHEMA);
    uint64_t provider = td_etl_guid_key(descriptor.provider);
    uint64_t key = schema.left ? XXH3_64bits_withSeed(schema.pos, schema.left, provider + descriptor.opcode)
                               : td_etl_event_key(provider, descriptor.id, descriptor.version);
    if (schema.left && td_map_get(&catalog->ids, key) == TD_NONE)
        td_etl_schema_read(catalog, key, record);
    uint32_t id = td_map_get(&catalog->ids, key);
    return id == TD_NONE ? NULL : &catalog->all.items[id];
}

const char *td_etl_catalog_provider(const struct td_etl_catalog *catalog, struct td_cursor guid,
                                    struct td_text *scratch)
{
    uint32_t name = td_map_get(&catalog->provider_names, td_etl_guid_key(guid));
    if (name != TD_NONE && name)
        return td_interner_get(&catalog->shapes.strings, name);
    td_etl_datum(guid, TD_ETL_GUID, scratch);
    for (size_t i = 0; i < TD_COUNT(well_known); i++)
        if (strcmp(td_text_get(scratch), well_known[i].guid) == 0)
            return well_known[i].name;
    return td_text_get(scratch);
}
