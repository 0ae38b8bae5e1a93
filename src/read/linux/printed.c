#include "read/linux/printed.h"

#include "read/perf/reader.h"

#include <xxhash.h>

enum { MOST_FIELDS = 24, LONGEST_COMM = 20, LONGEST_TEXT = 1000, MOST_FORMATS = 4000, COMMON_SIZE = 8, FIELD_SIZE = 8 };

/* In braces, a field's kind and its name. The kinds: decimal, hex, a device, a task's state, a word, a thread's name,
 * which may hold anything but is short, and text. What follows the form is passed over. */
static const struct form {
    const char *event, *pattern;
} forms[] = {
    {"sched_switch", "prev_comm={cprev_comm} prev_pid={dprev_pid} prev_prio={dprev_prio} prev_state={Sprev_state} ==> "
                     "next_comm={cnext_comm} next_pid={dnext_pid} next_prio={dnext_prio}"},
    {"sched_switch", "prev_comm={cprev_comm} prev_pid={dprev_pid} prev_prio={dprev_prio} prev_state={Sprev_state} "
                     "next_comm={cnext_comm} next_pid={dnext_pid} next_prio={dnext_prio}"},
    {"sched_switch",
     "{cprev_comm}:{dprev_pid} [{dprev_prio}] {Sprev_state} ==> {cnext_comm}:{dnext_pid} [{dnext_prio}]"},
    {"sched_wak", "comm={ccomm} pid={dpid} prio={dprio} target_cpu={dtarget_cpu}"},
    {"sched_wak", "comm={ccomm} pid={dpid} prio={dprio}"},
    {"sched_wak", "task {ccomm}:{dpid} [{dprio}]"},
    {"sched_wak", "{ccomm}:{dpid} [{dprio}]"},
    {"block_rq_issue", "{vdev} {wrwbs} {dbytes} ({tcmd}) {dsector} + {dnr_sector}"},
    {"block_rq_complete", "{vdev} {wrwbs} ({tcmd}) {dsector} + {dnr_sector}"},
    {"block_bio_queue", "{vdev} {wrwbs} {dsector} + {dnr_sector}"},
    {"softirq_", "vec={dvec}"},
    {"sys_enter", "NR {did} ({xargs}, {xargs}, {xargs}, {xargs}, {xargs}, {xargs})"},
    {"sys_exit", "NR {did} = {dret}"},
    {"print", "tracing_mark_write: {tbuf}"},
    {"print", "{tbuf}"},
};

#define STATE_LETTERS "SDTtXZPIx"

struct fields {
    struct field {
        struct td_cursor name, text;
        uint64_t number;
        char kind;
    } items[MOST_FIELDS];
    size_t count;
};

/* Raw states differ among kernels above the first six bits. Those that are sure are kept; preemption is the top one. */
static uint64_t state_of(struct td_cursor word)
{
    enum { SURE_BITS = 0x3f, IDLE = 0x80, OLD_IDLE = 0x402, PREEMPTED_FROM = 0x100, OTHER = 1 << 9 };
    uint64_t raw;
    if (td_take_number(&word, 10, &raw))
        return raw == OLD_IDLE || raw == IDLE ? IDLE
               : raw & SURE_BITS              ? raw & SURE_BITS
               : raw && raw < PREEMPTED_FROM  ? OTHER
                                              : 0;
    const char *letter = !word.left || !*word.pos ? NULL
                         : td_cursor_equals(word, "W") || td_cursor_equals(word, "D|N")
                             ? strchr(STATE_LETTERS, 'I')
                             : strchr(STATE_LETTERS, *word.pos);
    return letter                             ? UINT64_C(1) << (strlen(STATE_LETTERS) - strlen(letter))
           : td_cursor_starts_with(word, "R") ? 0
                                              : OTHER;
}

static bool take_value(struct td_cursor *text, struct field *field)
{
    uint64_t minor;
    if (field->kind == 'd' || field->kind == 'x')
        return field->kind == 'd' ? td_take_integer(text, &field->number) : td_take_number(text, 16, &field->number);
    if (field->kind == 'v') {
        bool ok = td_take_number(text, 10, &field->number) && td_take(text, ",") && td_take_number(text, 10, &minor);
        field->number = ok ? field->number << 20 | minor : 0;
        return ok;
    }
    field->text = td_take_word(text);
    field->number = field->kind == 'S' ? state_of(field->text) : 0;
    return field->text.left > 0;
}

/* Where a name or a text could end in several places, the last that lets the rest fit is taken. */
static bool match(const char *pattern, struct td_cursor text, struct fields *fields)
{
    struct choice {
        const char *pattern;
        struct td_cursor text;
        size_t field;
    } choices[MOST_FIELDS];
    size_t open = 0;
    for (fields->count = 0; *pattern;) {
        size_t length = strcspn(pattern, "{");
        bool ok = length <= text.left && memcmp(text.pos, pattern, length) == 0;
        td_cursor_skip(&text, ok ? length : 0);
        pattern += length;
        if (ok && *pattern) {
            struct field *field = &fields->items[fields->count++];
            *field = (struct field){td_cursor_over(pattern + 2, strcspn(pattern + 2, "}")), .kind = pattern[1]};
            pattern += field->name.left + strlen("{k}");
            if (field->kind == 'c' || field->kind == 't') {
                field->text = td_cursor_over(
                    text.pos, TD_MIN(text.left, (size_t)(field->kind == 'c' ? LONGEST_COMM : LONGEST_TEXT)) + 1);
                choices[open++] = (struct choice){pattern, text, fields->count - 1};
            }
            ok = field->kind != 'c' && field->kind != 't' && take_value(&text, field);
        }
        for (; !ok; open -= !ok) {
            if (!open)
                return false;
            const struct choice *choice = &choices[open - 1];
            struct td_cursor *taken = &fields->items[choice->field].text;
            while (taken->left && !ok)
                ok = --taken->left == choice->text.left
                         ? !*choice->pattern
                         : !*choice->pattern || taken->pos[taken->left] == (uint8_t)*choice->pattern;
            pattern = choice->pattern;
            text = td_cursor_at(choice->text, taken->left);
            fields->count = choice->field + 1;
        }
    }
    return true;
}

static size_t key_length(struct td_cursor text)
{
    size_t length = 0;
    while (length < text.left && (text.pos[length] == '_' || (uint8_t)((text.pos[length] | ' ') - 'a') < 26 ||
                                  (length && td_is_digit(text.pos[length]))))
        length++;
    return length < text.left && text.pos[length] == '=' ? length : 0;
}

/* "KEY=VALUE KEY=VALUE", where a value may have spaces; or else it is one field. */
static void split_pairs(struct td_cursor text, struct fields *fields)
{
    fields->items[0] = (struct field){td_cursor_over("text", strlen("text")), text, 0, 't'};
    fields->count = text.left && !key_length(text);
    for (size_t key; (key = key_length(text)) != 0;) {
        struct field *field = &fields->items[fields->count++];
        field->name = td_cursor_split(&text, key);
        td_cursor_skip(&text, 1);
        size_t length = fields->count == MOST_FIELDS ? text.left : 0;
        while (length < text.left && !(text.pos[length] == ' ' && key_length(td_cursor_at(text, length + 1))))
            length++;
        struct td_cursor value = field->text = td_cursor_split(&text, length);
        bool is_number =
            value.left < sizeof "1000000000000000000" && td_take_integer(&value, &field->number) && !value.left;
        field->kind = is_number ? 'd' : 't';
        td_skip_blanks(&text);
    }
}

static bool is_text(const struct field *field)
{
    return strchr("cwt", field->kind);
}

static bool is_named_as(const struct field *a, const struct field *b)
{
    return a->name.left == b->name.left && memcmp(a->name.pos, b->name.pos, a->name.left) == 0;
}

/* Fields of one name in a row are an array. */
static void describe(struct td_text *format, struct td_cursor name, size_t id, const struct fields *fields)
{
    bool has_state = false;
    td_text_printf(format,
                   "name: %.*s\nID: %zu\nformat:\n\tfield:unsigned short "
                   "common_type;\toffset:0;\tsize:2;\tsigned:0;\n\tfield:unsigned short "
                   "common_flags;\toffset:2;\tsize:2;\tsigned:0;\n"
                   "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
                   (int)name.left, (const char *)name.pos, id);
    for (size_t i = 0, count; i < fields->count; i += count) {
        const struct field *field = &fields->items[i];
        for (count = 1; field->kind == 'x' && i + count < fields->count && is_named_as(field, field + count);)
            count++;
        td_text_printf(format, "\tfield:%s %.*s", is_text(field) ? "__data_loc char[]" : "long", (int)field->name.left,
                       (const char *)field->name.pos);
        if (count > 1)
            td_text_printf(format, "[%zu]", count);
        td_text_printf(format, ";\toffset:%zu;\tsize:%zu;\tsigned:%d;\n", COMMON_SIZE + i * FIELD_SIZE,
                       is_text(field) ? sizeof(uint32_t) : count * FIELD_SIZE, field->kind == 'd');
        has_state |= field->kind == 'S';
    }
    td_text_add(format, has_state ? "\nprint fmt: \"%s\", __print_flags(REC->prev_state, \"|\"" : "\nprint fmt: \"\"");
    for (size_t i = 0; has_state && i <= strlen(STATE_LETTERS); i++)
        td_text_printf(format, ", { %u, \"%c\" }", 1U << i, (STATE_LETTERS "?")[i]);
    td_text_add(format, has_state ? ")\n" : "\n");
}

static uint32_t add_format(struct td_printed *printed, struct td_cursor system, struct td_cursor name,
                           const struct fields *fields)
{
    struct td_text format = {0}, whole = {0};
    describe(&format, name, ++printed->format_count, fields);
    td_text_printf(&printed->formats, "%.*s", (int)system.left, (const char *)system.pos);
    td_put_uint(&printed->formats, 0, 1);
    td_put_uint(&printed->formats, 1, sizeof(uint32_t));
    td_put_uint(&printed->formats, format.length, sizeof(uint64_t));
    td_text_append(&printed->formats, format.bytes, format.length);
    td_text_append(&whole, name.pos, name.left);
    uint32_t event = td_transcript_add_tracepoint(&printed->transcript, td_text_get(&whole), printed->format_count);
    td_text_fini(&format);
    td_text_fini(&whole);
    return event;
}

/* Returns what tells these fields from others of the same event. */
static uint64_t read_fields(struct td_printed *printed, struct td_cursor name, uint64_t hash, struct td_cursor text,
                            struct fields *fields)
{
    uint32_t *first = td_map_at(&printed->forms, hash);
    if (*first == TD_NONE)
        for (*first = 0; *first < TD_COUNT(forms) && !(td_cursor_starts_with(name, forms[*first].event) &&
                                                       (*forms[*first].event != 'p' || name.left == strlen("print")));)
            ++*first;
    for (size_t i = *first; i < TD_COUNT(forms) && strcmp(forms[i].event, forms[*first].event) == 0; i++)
        if (match(forms[i].pattern, text, fields))
            return td_hash_add(hash, i);
    split_pairs(printed->format_count < MOST_FORMATS ? text : td_cursor_over("", 0), fields);
    for (size_t i = 0; i < fields->count; i++)
        hash = XXH3_64bits_withSeed(fields->items[i].name.pos, fields->items[i].name.left,
                                    hash + (uint64_t)fields->items[i].kind);
    return hash;
}

static void put_payload(struct td_text *raw, uint16_t flags, uint32_t tid, struct fields *fields)
{
    uint64_t words[1 + MOST_FIELDS] = {htole64((uint64_t)tid << 32 | (uint64_t)flags << 16)},
                       at = COMMON_SIZE + fields->count * FIELD_SIZE;
    for (size_t i = 0; i < fields->count; i++) {
        struct field *field = &fields->items[i];
        field->text.left = TD_MIN(field->text.left, (size_t)LONGEST_TEXT);
        words[1 + i] = htole64(is_text(field) ? at | field->text.left << 16 : field->number);
        at += is_text(field) ? field->text.left : 0;
    }
    td_text_append(raw, words, (1 + fields->count) * sizeof *words);
    for (size_t i = 0; i < fields->count; i++)
        if (is_text(&fields->items[i]))
            td_text_append(raw, fields->items[i].text.pos, fields->items[i].text.left);
}

struct td_held_event *td_printed_add(struct td_printed *printed, struct td_perf_context context, uint16_t flags,
                                     struct td_cursor name, struct td_cursor text)
{
    struct td_cursor system = td_cursor_over("ftrace", strlen("ftrace"));
    struct fields fields;
    if (td_find_word(name, ":") < name.left) {
        system = td_cursor_split(&name, td_find_word(name, ":"));
        td_cursor_skip(&name, 1);
    }
    if (td_cursor_equals(name, "tracing_mark_write"))
        name = td_cursor_over("print", strlen("print"));
    uint32_t *event =
        td_map_at(&printed->events, read_fields(printed, name, XXH3_64bits(name.pos, name.left), text, &fields));
    if (*event == TD_NONE && printed->format_count < TD_PERF_MAX_EVENTS)
        *event = add_format(printed, system, name, &fields);
    printed->skipped_lines += *event == TD_NONE;
    struct td_held_event *held = td_transcript_start(&printed->transcript, *event, context);
    bool names_leaver =
        context.tid == TD_NONE && fields.count > 1 && td_cursor_equals(fields.items[1].name, "prev_pid");
    put_payload(&held->raw, flags, names_leaver ? (uint32_t)fields.items[1].number : context.tid, &fields);
    return held;
}

bool td_printed_finish(struct td_printed *printed)
{
    static const char preamble[] =
        "\x17\x08\x44tracing0.6\0\0\x08\0\0\0\0header_page\0\0\0\0\0\0\0\0\0header_event\0\0\0\0\0\0\0\0\0\0\0\0";
    struct td_text *data = &printed->transcript.writer.features[TD_PERF_TRACING_DATA];
    td_text_append(data, preamble, sizeof preamble);
    td_put_uint(data, printed->format_count, sizeof(uint32_t));
    td_text_append(data, printed->formats.bytes, printed->formats.length);
    if (printed->skipped_lines)
        td_transcript_notice(&printed->transcript, "%zu line%s not understood, and left out.", printed->skipped_lines,
                             printed->skipped_lines == 1 ? " was" : "s were");
    td_text_fini(&printed->formats);
    td_map_fini(&printed->events);
    td_map_fini(&printed->forms);
    return td_transcript_finish(&printed->transcript);
}
