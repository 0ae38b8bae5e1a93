#include "read/etl/record.h"

enum family { UNKNOWN, SYSTEM, PERFINFO, CLASSIC, MODERN };

enum { MARKER_WPP = 0x90, WPP_HEADER_SIZE = 8, HAS_EXTENDED_ITEMS = 1 };

/* By the header's third byte. */
static const struct kind {
    enum family family;
    uint8_t header_size, pointer_size;
} kinds[] = {
    [1] = {SYSTEM, 32, 4},    [2] = {SYSTEM, 32, 8},    [3] = {SYSTEM, 24, 4},   [4] = {SYSTEM, 24, 8},
    [10] = {CLASSIC, 48, 4},  [20] = {CLASSIC, 48, 8},  [11] = {CLASSIC, 72, 4}, [21] = {CLASSIC, 72, 8},
    [16] = {PERFINFO, 16, 4}, [17] = {PERFINFO, 16, 8}, [18] = {MODERN, 80, 4},  [19] = {MODERN, 80, 8},
};

/* A kernel event in a classic header names its group by a class, whose first 32 bits tell which. */
static uint16_t classic_hook(uint32_t class, uint8_t opcode)
{
    static const struct {
        uint32_t class;
        uint16_t group;
    } groups[] = {
        {0x68fdd900, 0x00}, {0x3d6fa8d4, 0x01}, {0x3d6fa8d3, 0x02}, {0x3d6fa8d0, 0x03}, {0x90cbdc39, 0x04},
        {0x3d6fa8d1, 0x05}, {0x01853a65, 0x0b}, {0xce1dbfb4, 0x0f}, {0x2cb15d1d, 0x14}, {0xdef2fe46, 0x18},
    };
    for (size_t i = 0; i < TD_COUNT(groups); i++)
        if (groups[i].class == class)
            return (uint16_t)(groups[i].group << 8 | opcode);
    return TD_ETL_NO_HOOK;
}

static void read_identity(struct td_cursor *header, struct td_etl_record *record)
{
    record->tid = td_cursor_u32(header);
    record->pid = td_cursor_u32(header);
    record->ticks = td_cursor_u64(header);
}

/* Win32k's provider has one GUID on Windows 7 and another since. These are their first halves. */
static void decode_provider(bool has_items, struct td_cursor header, struct td_etl_record *record)
{
    uint64_t provider = td_cursor_u64(&header);
    td_cursor_skip(&header, 8);
    uint16_t id = td_cursor_u16(&header);
    if ((provider != UINT64_C(0x414f969fe7ef96be) && provider != UINT64_C(0x4f01d49b8c416c79)) || id > UINT8_MAX)
        return;
    record->hook = (uint16_t)(TD_ETL_WIN32K | id);
    while (has_items) {
        uint64_t item = td_cursor_u64(&record->payload);
        has_items = item >> 32 & 1;
        td_cursor_skip(&record->payload, ((item >> 48) + 7) & ~UINT64_C(7));
    }
}

/* `first` is the header's first eight bytes, and `header` the rest. */
static void decode_header(uint64_t first, struct td_cursor header, enum family family, struct td_etl_record *record)
{
    if (family == PERFINFO)
        record->ticks = td_cursor_u64(&header);
    else
        read_identity(&header, record);

    if (family == SYSTEM || family == PERFINFO) {
        size_t counters = (first >> 8 & 7) + (first >> 15 & 1); /* PMC values and a PEBS index precede the payload */
        td_cursor_take(&record->payload, counters, sizeof(uint64_t));
        record->version = (uint8_t)first;
        record->hook = (uint16_t)(first >> 48);
    } else if (family == CLASSIC) {
        record->version = (uint8_t)(first >> 48);
        record->hook = classic_hook(td_cursor_u32(&header), (uint8_t)(first >> 32));
    } else {
        decode_provider(first >> 32 & HAS_EXTENDED_ITEMS, header, record);
    }
}

/* A header size of 0 says that it is of no known kind. */
static struct kind kind_of(uint64_t first)
{
    uint8_t type = (uint8_t)(first >> 16), marker = (uint8_t)(first >> 24);
    if (marker == MARKER_WPP)
        return (struct kind){UNKNOWN, WPP_HEADER_SIZE, 8};
    return marker & 0x80 && type < TD_COUNT(kinds) ? kinds[type] : kinds[0];
}

bool td_etl_first_time(struct td_cursor head, uint64_t *ticks)
{
    uint64_t first = td_cursor_u64(&head);
    if (head.overrun || (uint32_t)first == UINT32_MAX)
        return false;
    enum family family = kind_of(first).family;
    td_cursor_skip(&head, family == PERFINFO ? 0 : 2 * sizeof(uint32_t));
    if (family != UNKNOWN && head.left >= sizeof *ticks)
        *ticks = td_cursor_u64(&head);
    return true;
}

enum td_etl_step td_etl_record_next(struct td_cursor *buffer, struct td_etl_record *record)
{
    struct td_cursor peek = *buffer;
    uint64_t first = td_cursor_u64(&peek);
    if (peek.overrun || (uint32_t)first == UINT32_MAX)
        return TD_ETL_END;

    const struct kind kind = kind_of(first);
    size_t size = (uint16_t)(kind.family == SYSTEM || kind.family == PERFINFO ? first >> 32 : first);
    if (!kind.header_size || size < kind.header_size || size > buffer->left)
        return TD_ETL_DAMAGE;

    const struct td_cursor header = td_cursor_split(&peek, kind.header_size - sizeof first);
    record->payload = td_cursor_split(&peek, size - kind.header_size);
    record->pid = record->tid = TD_NONE;
    record->hook = TD_ETL_NO_HOOK;
    record->pointer_size = kind.pointer_size;
    if (kind.family != UNKNOWN)
        decode_header(first, header, kind.family, record);
    td_cursor_skip(buffer, TD_MIN((size + 7) & ~(size_t)7, buffer->left));
    return TD_ETL_RECORD;
}
