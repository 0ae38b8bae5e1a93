#include "read/etl/property.h"

#include <arpa/inet.h>
#include <inttypes.h>

#define FILETIME_SECONDS_TO_1970 INT64_C(11644473600)

enum { FILETIME_HZ = 10000000, SID_HEAD_SIZE = 8, MOST_SID_PARTS = 15 };

size_t td_etl_type_size(enum td_etl_type type, size_t pointer_size)
{
    static const uint8_t sizes[TD_ETL_TYPES] = {
        [TD_ETL_I8] = 1,      [TD_ETL_U8] = 1,    [TD_ETL_I16] = 2,      [TD_ETL_U16] = 2,         [TD_ETL_I32] = 4,
        [TD_ETL_U32] = 4,     [TD_ETL_I64] = 8,   [TD_ETL_U64] = 8,      [TD_ETL_F32] = 4,         [TD_ETL_F64] = 8,
        [TD_ETL_BOOLEAN] = 4, [TD_ETL_GUID] = 16, [TD_ETL_FILETIME] = 8, [TD_ETL_SYSTEMTIME] = 16, [TD_ETL_HEX32] = 4,
        [TD_ETL_HEX64] = 8,   [TD_ETL_IPV4] = 4,  [TD_ETL_IPV6] = 16,    [TD_ETL_PORT] = 2,
    };
    return type == TD_ETL_POINTER || type == TD_ETL_SIZE ? pointer_size : type < TD_ETL_TYPES ? sizes[type] : 0;
}

static struct td_cursor take_wide_text(struct td_cursor *payload)
{
    size_t size = 0;
    while (size + 1 < payload->left && (payload->pos[size] || payload->pos[size + 1]))
        size += 2;
    const struct td_cursor text = td_cursor_split(payload, size);
    td_cursor_skip(payload, TD_MIN(payload->left, 2U));
    return text;
}

static struct td_cursor take_sid(struct td_cursor *payload)
{
    struct td_cursor parts = td_cursor_at(*payload, 1);
    return td_cursor_split(payload, SID_HEAD_SIZE + 4 * (size_t)td_cursor_u8(&parts));
}

/* Two pointers, which may be zero, and a SID; or, where there is no SID, four zero bytes. */
static struct td_cursor take_owner(struct td_cursor *payload, size_t pointer_size)
{
    struct td_cursor after = td_cursor_at(*payload, 2 * pointer_size), sid = take_sid(&after), head = sid;
    uint8_t revision = td_cursor_u8(&head), parts = td_cursor_u8(&head);
    if (revision == 1 && parts <= MOST_SID_PARTS && td_cursor_uint(&head, 5) == 0) {
        *payload = after;
        return sid;
    }
    td_cursor_skip(payload, 4);
    return (struct td_cursor){0};
}

struct td_cursor td_etl_take_value(struct td_cursor *payload, enum td_etl_type type, size_t length, size_t pointer_size)
{
    switch (type) {
    case TD_ETL_WIDE_TEXT:
        return length ? td_cursor_split(payload, 2 * length) : take_wide_text(payload);
    case TD_ETL_TEXT:
        return length ? td_cursor_split(payload, length) : td_cursor_text(payload);
    case TD_ETL_BINARY:
    case TD_ETL_PADDING:
        return td_cursor_split(payload, length);
    case TD_ETL_COUNTED_WIDE_TEXT:
    case TD_ETL_COUNTED_TEXT:
    case TD_ETL_COUNTED_BINARY:
        return td_cursor_split(payload, td_cursor_u16(payload));
    case TD_ETL_SID:
        return take_sid(payload);
    case TD_ETL_OWNER:
        return take_owner(payload, pointer_size);
    case TD_ETL_REST:
        return td_cursor_split(payload, payload->left);
    default: /* nothing can be read past a type that is unknown */
        return td_cursor_split(payload,
                               td_etl_type_size(type, pointer_size) ? td_etl_type_size(type, pointer_size) : SIZE_MAX);
    }
}

static void add_guid(struct td_cursor c, struct td_text *text)
{
    uint64_t first = td_cursor_u64(&c), second = be64toh(htole64(td_cursor_u64(&c)));
    td_text_printf(text, "%08" PRIx32 "-%04x-%04x-%04x-%012" PRIx64, (uint32_t)first, (uint16_t)(first >> 32),
                   (uint16_t)(first >> 48), (uint16_t)(second >> 48), second << 16 >> 16);
}

static void add_sid(struct td_cursor c, struct td_text *text)
{
    uint64_t head = be64toh(htole64(td_cursor_u64(&c)));
    if (head)
        td_text_printf(text, "S-%u-%" PRIu64, (uint8_t)(head >> 56), head << 16 >> 16);
    while (c.left)
        td_text_printf(text, "-%" PRIu32, td_cursor_u32(&c));
}

static void add_filetime(uint64_t ticks, struct td_text *text)
{
    time_t seconds = (time_t)((int64_t)(ticks / FILETIME_HZ) - FILETIME_SECONDS_TO_1970);
    struct tm utc;
    char date[64];
    if (gmtime_r(&seconds, &utc) && strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", &utc))
        td_text_printf(text, "%s.%07uZ", date, (unsigned)(ticks % FILETIME_HZ));
}

static void add_systemtime(struct td_cursor c, struct td_text *text)
{
    uint16_t parts[8];
    for (size_t i = 0; i < TD_COUNT(parts); i++)
        parts[i] = td_cursor_u16(&c);
    td_text_printf(text, "%04u-%02u-%02uT%02u:%02u:%02u.%03u", parts[0], parts[1], parts[3], parts[4], parts[5],
                   parts[6], parts[7]);
}

static struct td_datum converted(struct td_cursor bytes, enum td_etl_type type, struct td_text *text)
{
    char address[INET6_ADDRSTRLEN];
    td_text_truncate(text, 0);
    if (type == TD_ETL_GUID)
        add_guid(bytes, text);
    else if (type == TD_ETL_SID || type == TD_ETL_OWNER)
        add_sid(bytes, text);
    else if (type == TD_ETL_FILETIME)
        add_filetime(td_cursor_u64(&bytes), text);
    else if (type == TD_ETL_SYSTEMTIME)
        add_systemtime(bytes, text);
    else if (type != TD_ETL_IPV4 && type != TD_ETL_IPV6)
        td_text_add_utf16(text, &bytes);
    else if (bytes.left == td_etl_type_size(type, 0))
        td_text_add(text, inet_ntop(type == TD_ETL_IPV4 ? AF_INET : AF_INET6, bytes.pos, address, sizeof address));
    return td_datum_of_text(td_text_get(text));
}

struct td_datum td_etl_datum(struct td_cursor bytes, enum td_etl_type type, struct td_text *scratch)
{
    struct td_cursor start = bytes;
    size_t size = TD_CLAMP(bytes.left, 1U, sizeof(uint64_t));
    uint64_t bits = td_cursor_uint(&start, size);
    float single;

    switch (type) {
    case TD_ETL_I8:
    case TD_ETL_I16:
    case TD_ETL_I32:
    case TD_ETL_I64:
        return td_datum_of_signed(bits, size);
    case TD_ETL_U8:
    case TD_ETL_U16:
    case TD_ETL_U32:
    case TD_ETL_U64:
    case TD_ETL_SIZE:
    case TD_ETL_PORT:
        return (struct td_datum){TD_DATUM_UNSIGNED,
                                 .number = type == TD_ETL_PORT ? (bits & UINT8_MAX) << 8 | bits >> 8 : bits};
    case TD_ETL_POINTER:
    case TD_ETL_HEX32:
    case TD_ETL_HEX64:
    case TD_ETL_BOOLEAN:
        return (struct td_datum){type == TD_ETL_BOOLEAN ? TD_DATUM_FLAG : TD_DATUM_HEX, .number = bits};
    case TD_ETL_F32:
        memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
        return td_datum_of_real(single);
    case TD_ETL_F64:
        return (struct td_datum){TD_DATUM_REAL, .number = bits};
    case TD_ETL_TEXT:
    case TD_ETL_COUNTED_TEXT:
        return (struct td_datum){TD_DATUM_TEXT, .bytes = bytes};
    case TD_ETL_BINARY:
    case TD_ETL_COUNTED_BINARY:
        return (struct td_datum){TD_DATUM_BYTES, .bytes = bytes};
    default:
        return converted(bytes, type, scratch);
    }
}
