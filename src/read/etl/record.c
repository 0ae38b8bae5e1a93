#include "read/etl/record.h"

enum { MARKER_WPP = 0x90, WPP_HEADER_SIZE = 8, MODERN_HEADER_SIZE = 80, HAS_ITEMS = 1, IS_TEXT = 4, GUID_AT = 24 };

/* The load of an image is logged in the group of processes. */
enum { HOOK_MISPLACED_LOAD = 0x030a, HOOK_IMAGE_LOAD = 0x140a };

/* By the header's third byte. */
static const struct kind {
    uint8_t family, header_size, pointer_size;
} kinds[] = {
    [1] = {TD_ETL_SYSTEM, 32, 4},    [2] = {TD_ETL_SYSTEM, 32, 8},   [3] = {TD_ETL_SYSTEM, 24, 4},
    [4] = {TD_ETL_SYSTEM, 24, 8},    [10] = {TD_ETL_CLASSIC, 48, 4}, [20] = {TD_ETL_CLASSIC, 48, 8},
    [11] = {TD_ETL_CLASSIC, 72, 4},  [21] = {TD_ETL_CLASSIC, 72, 8}, [16] = {TD_ETL_PERFINFO, 16, 4},
    [17] = {TD_ETL_PERFINFO, 16, 8}, [18] = {TD_ETL_MODERN, 80, 4},  [19] = {TD_ETL_MODERN, 80, 8},
};

/* A classic header names its group by a class, whose first 32 bits tell which. */
static uint16_t classic_hook(uint32_t class, uint8_t opcode)
{
    static const struct {
        uint32_t class;
        uint16_t group;
    } groups[] = {
        {0xb3e675d7, TD_ETL_IMAGE_IDS},
        {0x9b79ee91, TD_ETL_MERGED_CONFIG},
        {0xbbccf6c1, TD_ETL_DESCRIPTIONS},
        {0x68fdd900, 0x00},
        {0x3d6fa8d4, 0x01},
        {0x3d6fa8d3, 0x02},
        {0x3d6fa8d0, 0x03},
        {0x90cbdc39, 0x04},
        {0x3d6fa8d1, 0x05},
        {0x9a280ac0, 0x06},
        {0xbf3a50c5, 0x08},
        {0xae53722e, 0x09},
        {0x01853a65, 0x0b},
        {0xce1dbfb4, 0x0f},
        {0x222962ab, 0x10},
        {0x2cb15d1d, 0x14},
        {0xdef2fe46, 0x18},
        {0x45d8cccd, 0x1a},
    };
    for (size_t i = 0; i < TD_COUNT(groups); i++)
        if (groups[i].class == class)
            return (uint16_t)(groups[i].group << 8 | opcode);
    return TD_ETL_NO_HOOK;
}

/* By the first half of its GUID. Win32k has one on Windows 7 and another since. */
static uint16_t modern_hook(uint64_t provider, uint16_t id)
{
    static const struct {
        uint64_t provider;
        uint16_t group, first_id;
    } groups[] = {
        {0x414f969fe7ef96be, TD_ETL_WIN32K, 0},           {0x4f01d49b8c416c79, TD_ETL_WIN32K, 0},
        {0x49e422a0231cf54b, TD_ETL_MULTI_MAIN, 0},       {0x48fde2a5e9c3da11, TD_ETL_MULTI_WORKER, 0},
        {0x4d79ba6e2b25961d, TD_ETL_MULTI_FRAME_RATE, 0}, {0x4780c6f370e2503b, TD_ETL_MULTI_INPUT, 256},
        {0x4e12ccbce13c0d23, TD_ETL_RUNTIME, 0},          {0x4609c450a669021c, TD_ETL_RUNTIME_RUNDOWN, 0},
    };
    for (size_t i = 0; i < TD_COUNT(groups); i++)
        if (groups[i].provider == provider && (id & ~UINT8_MAX) == groups[i].first_id)
            return (uint16_t)(groups[i].group << 8 | (uint8_t)id);
    return TD_ETL_NO_HOOK;
}

/* Consumes an extended item and returns its data. */
static struct td_cursor next_item(struct td_cursor *items, uint16_t *type, bool *has_more)
{
    uint64_t head = td_cursor_u64(items);
    *type = (uint16_t)(head >> 16);
    *has_more = head >> 32 & 1;
    struct td_cursor padded = td_cursor_split(items, ((head >> 48) + 7) & ~UINT64_C(7));
    return td_cursor_split(&padded, head >> 48);
}

struct td_cursor td_etl_item_of(const struct td_etl_record *record, enum td_etl_item type)
{
    struct td_cursor items = td_cursor_at(td_cursor_over(record->bytes, record->payload_at), MODERN_HEADER_SIZE);
    for (bool has_more = record->family == TD_ETL_MODERN; has_more;) {
        uint16_t found;
        const struct td_cursor data = next_item(&items, &found, &has_more);
        if (found == type)
            return data;
    }
    return (struct td_cursor){0};
}

struct td_etl_descriptor td_etl_descriptor_of(const struct td_etl_record *record)
{
    struct td_cursor header = td_cursor_over(record->bytes, record->payload_at);
    uint64_t first = td_cursor_u64(&header);
    td_cursor_skip(&header, GUID_AT - sizeof first);
    struct td_etl_descriptor descriptor = {td_cursor_split(&header, TD_ETL_GUID_SIZE), .id = (uint8_t)(first >> 32),
                                           .version = record->version, .opcode = (uint8_t)(first >> 32)};
    if (record->family != TD_ETL_MODERN)
        return descriptor;
    uint64_t word = td_cursor_u64(&header);
    td_cursor_skip(&header, 2 * sizeof word);
    return (struct td_etl_descriptor){descriptor.provider,
                                      td_cursor_split(&header, TD_ETL_GUID_SIZE),
                                      (uint16_t)word,
                                      (uint16_t)(word >> 48),
                                      record->version,
                                      (uint8_t)(word >> 40),
                                      (first >> 32 & IS_TEXT) != 0};
}

/* `first` is the header's first eight bytes, and `header` the rest. */
static void decode_header(uint64_t first, struct td_cursor header, struct td_cursor *payload,
                          struct td_etl_record *record, uint64_t *ticks)
{
    if (record->family != TD_ETL_PERFINFO) {
        record->tid = td_cursor_u32(&header);
        record->pid = td_cursor_u32(&header);
    }
    *ticks = td_cursor_u64(&header);

    if (record->family <= TD_ETL_PERFINFO) {
        size_t counters = (first >> 8 & 7) + (first >> 15 & 1); /* PMC values and a PEBS index precede the payload */
        td_cursor_take(payload, counters, sizeof(uint64_t));
        record->version = (uint8_t)first;
        record->hook = first >> 56 < TD_ETL_IMAGE_IDS ? (uint16_t)(first >> 48) : TD_ETL_NO_HOOK;
        record->hook = record->hook == HOOK_MISPLACED_LOAD ? HOOK_IMAGE_LOAD : record->hook;
    } else if (record->family == TD_ETL_CLASSIC) {
        record->version = (uint8_t)(first >> 48);
        record->hook = classic_hook(td_cursor_u32(&header), (uint8_t)(first >> 32));
    } else {
        uint64_t provider = td_cursor_u64(&header);
        td_cursor_skip(&header, sizeof provider);
        record->hook = modern_hook(provider, td_cursor_u16(&header));
        record->version = td_cursor_u8(&header);
        uint16_t type;
        for (bool has_more = first >> 32 & HAS_ITEMS; has_more;)
            next_item(payload, &type, &has_more);
    }
}

/* A header size of 0 says that it is of no known kind. */
static struct kind kind_of(uint64_t first)
{
    uint8_t type = (uint8_t)(first >> 16), marker = (uint8_t)(first >> 24);
    if (marker == MARKER_WPP)
        return (struct kind){TD_ETL_WPP, WPP_HEADER_SIZE, 8};
    return marker & 0x80 && type < TD_COUNT(kinds) ? kinds[type] : kinds[0];
}

bool td_etl_first_time(struct td_cursor head, uint64_t *ticks)
{
    uint64_t first = td_cursor_u64(&head);
    if (head.overrun || (uint32_t)first == UINT32_MAX)
        return false;
    uint8_t family = kind_of(first).family;
    td_cursor_skip(&head, family == TD_ETL_PERFINFO ? 0 : 2 * sizeof(uint32_t));
    if (family != TD_ETL_WPP && head.left >= sizeof *ticks)
        *ticks = td_cursor_u64(&head);
    return true;
}

enum td_etl_step td_etl_record_next(struct td_cursor *buffer, struct td_etl_record *record, uint64_t *ticks)
{
    struct td_cursor peek = *buffer;
    uint64_t first = td_cursor_u64(&peek);
    if (peek.overrun || (uint32_t)first == UINT32_MAX)
        return TD_ETL_END;

    const struct kind kind = kind_of(first);
    uint16_t size = (uint16_t)(kind.family == TD_ETL_SYSTEM || kind.family == TD_ETL_PERFINFO ? first >> 32 : first);
    if (!kind.header_size || size < kind.header_size || size > buffer->left)
        return TD_ETL_DAMAGE;

    const struct td_cursor header = td_cursor_split(&peek, kind.header_size - sizeof first);
    struct td_cursor payload = td_cursor_split(&peek, (size_t)(size - kind.header_size));
    record->bytes = buffer->pos;
    record->pid = record->tid = TD_NONE;
    record->hook = TD_ETL_NO_HOOK;
    record->version = 0;
    record->family = kind.family;
    record->pointer_size = kind.pointer_size;
    if (kind.family != TD_ETL_WPP)
        decode_header(first, header, &payload, record, ticks);
    record->size = size;
    record->payload_at = (uint16_t)(size - payload.left);
    td_cursor_skip(buffer, TD_MIN((size + 7U) & ~(size_t)7, buffer->left));
    return TD_ETL_RECORD;
}
