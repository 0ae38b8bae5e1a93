#include "cli/output.h"

#include <jansson.h>
#include <stdarg.h>

enum { ROWS_AT_ONCE = 512, FLUSH_SIZE = 1 << 16, COLUMN_GAP = 2 };

/* Each distinct text of a column is cleaned and quoted once. */
struct quoted {
    struct td_map ids;
    TD_VEC(size_t) offsets;
    struct td_text bytes;
};

struct printer {
    const struct td_result *result;
    enum td_output_format format;
    struct quoted quoted[TD_UNIT_STACK + 1];
    struct td_text out, scratch;
};

void td_flush_text(struct td_text *text)
{
    fwrite(td_text_get(text), 1, text->length, stdout);
    td_text_truncate(text, 0);
}

void td_print_paragraph(const char *text, int indent)
{
    enum { PAGE_WIDTH = 100 };
    for (size_t length; *text; text += length + strspn(text + length, " ")) {
        length = td_line_length(text, (size_t)(PAGE_WIDTH - indent), false);
        printf("%*s%.*s\n", indent, "", (int)length, text);
    }
}

void td_warn(const char *format, ...)
{
    char message[2048];
    struct td_text clean = {0};
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    td_text_add_clean(&clean, message);
    fflush(stdout);
    fprintf(stderr, "tracedig: %s\n", td_text_get(&clean));
    td_text_fini(&clean);
}

static int append_json(const char *bytes, size_t size, void *out)
{
    td_text_append(out, bytes, size);
    return 0;
}

void td_add_json_string(const char *string, struct td_text *out)
{
    struct td_text valid = {0};
    td_text_add_valid(&valid, string);
    json_t *value = json_string(td_text_get(&valid));
    json_dump_callback(value, append_json, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(value);
    td_text_fini(&valid);
}

/* A spreadsheet would run a cell that starts like a formula, so such text gets an apostrophe before it. */
static void add_csv_string(const char *clean, struct td_text *out)
{
    bool quotes = strpbrk(clean, ",\";") != NULL;
    char first = clean[strspn(clean, " ")];
    td_text_add(out, quotes ? "\"" : "");
    td_text_add(out, first && strchr("=+-@", first) ? "'" : "");
    for (; *clean; clean++)
        td_text_append(out, *clean == '"' ? "\"\"" : clean, *clean == '"' ? 2 : 1);
    td_text_add(out, quotes ? "\"" : "");
}

static void quote(struct printer *printer, enum td_unit unit, int64_t value, struct td_text *out)
{
    const struct td_source *source = printer->result->source;
    if (printer->format == TD_FORMAT_JSON) {
        td_add_json_string(td_value_string(source, unit, value), out);
        return;
    }
    td_text_truncate(&printer->scratch, 0);
    td_value_add_text(source, unit, value, &printer->scratch);
    add_csv_string(td_text_get(&printer->scratch), out);
}

static void add_quoted(struct printer *printer, enum td_unit unit, int64_t value)
{
    struct quoted *quoted = &printer->quoted[unit];
    uint32_t *id = td_map_at(&quoted->ids, (uint64_t)value);
    if (*id == TD_NONE) {
        *id = (uint32_t)quoted->offsets.count;
        td_vec_push(&quoted->offsets, quoted->bytes.length);
        quote(printer, unit, value, &quoted->bytes);
        td_text_append(&quoted->bytes, "", 1);
    }
    td_text_add(&printer->out, quoted->bytes.bytes + quoted->offsets.items[*id]);
}

static void add_json_stack(struct printer *printer, int64_t leaf)
{
    const struct td_node *nodes = printer->result->source->names.stacks.nodes.items;
    for (int64_t node = leaf; node > 0; node = nodes[node].parent) {
        td_text_append(&printer->out, node == leaf ? "[" : ",", 1);
        add_quoted(printer, TD_UNIT_FRAME, nodes[node].frame);
    }
    td_text_append(&printer->out, "]", 1);
}

static void add_value(struct printer *printer, enum td_unit unit, int64_t value)
{
    bool json = printer->format == TD_FORMAT_JSON;
    if (value == TD_NULL)
        td_text_add(&printer->out, json ? "null" : "");
    else if (unit == TD_UNIT_FLAG)
        td_text_add(&printer->out, value ? "true" : "false");
    else if (unit == TD_UNIT_ADDRESS && !json)
        td_value_add_text(printer->result->source, unit, value, &printer->out);
    else if (!td_unit_is_text(unit))
        td_value_add_number(unit, value, &printer->out);
    else if (unit == TD_UNIT_STACK && json)
        add_json_stack(printer, value);
    else
        add_quoted(printer, unit, value);
}

/* The row's values lie `stride` apart. Column names are known to need no quoting. */
static void add_row(struct printer *printer, const int64_t *values, size_t stride)
{
    for (size_t c = 0; c < printer->result->columns.count; c++) {
        const struct td_result_column *column = &printer->result->columns.items[c];
        td_text_append(&printer->out, ",", c > 0);
        if (printer->format == TD_FORMAT_JSON) {
            td_text_append(&printer->out, "\"", 1);
            td_text_add(&printer->out, column->name);
            td_text_append(&printer->out, "\":", 2);
        }
        add_value(printer, column->unit, values[c * stride]);
    }
}

static void printer_fini(struct printer *printer)
{
    for (size_t i = 0; i < TD_COUNT(printer->quoted); i++) {
        td_map_fini(&printer->quoted[i].ids);
        td_vec_free(&printer->quoted[i].offsets);
        td_text_fini(&printer->quoted[i].bytes);
    }
    td_text_fini(&printer->out);
    td_text_fini(&printer->scratch);
}

static void print_for_programs(struct printer *printer, size_t count)
{
    const struct td_result *result = printer->result;
    bool json = printer->format == TD_FORMAT_JSON;
    int64_t *values = td_alloc(result->columns.count * ROWS_AT_ONCE, sizeof *values);

    for (size_t c = 0; !json && c < result->columns.count; c++)
        td_text_printf(&printer->out, "%s%s", result->columns.items[c].name,
                       c + 1 < result->columns.count ? "," : "\n");
    td_text_add(&printer->out, json ? "[" : "");
    for (size_t row = 0; row < count && !ferror(stdout); row++) {
        for (size_t c = 0; row % ROWS_AT_ONCE == 0 && c < result->columns.count; c++)
            td_result_read(result, c, row, TD_MIN(count - row, ROWS_AT_ONCE), values + c * ROWS_AT_ONCE);
        if (json)
            td_text_add(&printer->out, row ? ",\n{" : "\n{");
        add_row(printer, values + row % ROWS_AT_ONCE, ROWS_AT_ONCE);
        td_text_append(&printer->out, json ? "}" : "\n", 1);
        if (printer->out.length >= FLUSH_SIZE)
            td_flush_text(&printer->out);
    }
    td_text_add(&printer->out, !json ? "" : count ? "\n]\n" : "]\n");
    free(values);
}

/* Leaves the cell's text in the scratch. Returns whether it is clipped. */
static bool make_cell(struct printer *printer, size_t column, size_t row)
{
    const struct td_result *result = printer->result;
    int64_t value = td_result_get(result, column, row);
    bool clipped = td_result_is_clipped(result, column, row);
    td_text_truncate(&printer->scratch, 0);
    td_text_add(&printer->scratch, value == TD_NULL ? "-" : clipped ? "*" : "");
    td_value_add_text(result->source, result->columns.items[column].unit, value, &printer->scratch);
    return clipped;
}

static void add_padded(struct printer *printer, size_t column, const char *cell, size_t width)
{
    size_t padding = width - TD_MIN(td_string_width(cell), width);
    bool is_text = td_unit_is_text(printer->result->columns.items[column].unit),
         last = column + 1 == printer->result->columns.count;
    td_text_repeat(&printer->out, " ", (column ? COLUMN_GAP : 0) + (is_text ? 0 : padding));
    td_text_add(&printer->out, cell);
    td_text_repeat(&printer->out, last ? "\n" : " ", last ? 1 : is_text ? padding : 0);
}

static void print_for_people(struct printer *printer, size_t count)
{
    enum { MEASURED_ROWS = 2000, WIDEST_PADDED = 60 };
    const struct td_result *result = printer->result;
    size_t *widths = td_alloc(result->columns.count, sizeof *widths);
    bool any_clipped = false;

    for (size_t c = 0; c < result->columns.count; c++) {
        widths[c] = strlen(result->columns.items[c].name);
        for (size_t row = 0; row < count; row += count / MEASURED_ROWS + 1) {
            make_cell(printer, c, row);
            widths[c] = TD_CLAMP(td_string_width(printer->scratch.bytes), widths[c], (size_t)WIDEST_PADDED);
        }
        add_padded(printer, c, result->columns.items[c].name, widths[c]);
    }
    for (size_t row = 0; row < count && !ferror(stdout); row++) {
        for (size_t c = 0; c < result->columns.count; c++) {
            any_clipped |= make_cell(printer, c, row);
            add_padded(printer, c, printer->scratch.bytes, widths[c]);
        }
        if (printer->out.length >= FLUSH_SIZE)
            td_flush_text(&printer->out);
    }
    td_text_add(&printer->out, any_clipped ? "* only the part within the range, and outside lost events\n" : "");
    free(widths);
}

void td_print_result(const struct td_result *result, enum td_output_format format, size_t limit)
{
    struct printer printer = {.result = result, .format = format};
    (format == TD_FORMAT_TEXT ? print_for_people : print_for_programs)(&printer, TD_MIN(result->rows.count, limit));
    td_flush_text(&printer.out);
    printer_fini(&printer);
}

/* Appends each row between `open` and `close`. */
static void add_json(const struct td_result *result, size_t first, size_t count, const char *open, const char *close,
                     struct td_text *out)
{
    struct printer printer = {.result = result, .format = TD_FORMAT_JSON};
    int64_t *values = td_alloc(result->columns.count, sizeof *values);
    for (size_t row = first; row < first + count; row++) {
        for (size_t c = 0; c < result->columns.count; c++)
            values[c] = td_result_get(result, c, row);
        td_text_printf(&printer.out, "%s%s", row > first ? "," : "", open);
        add_row(&printer, values, 1);
        td_text_add(&printer.out, close);
    }
    td_text_add(out, td_text_get(&printer.out));
    free(values);
    printer_fini(&printer);
}

void td_add_json_members(const struct td_result *result, size_t position, struct td_text *out)
{
    add_json(result, position, 1, "", "", out);
}

void td_add_json_rows(const struct td_result *result, size_t first, size_t count, struct td_text *out)
{
    td_text_add(out, "[");
    add_json(result, first, count, "\n{", "}", out);
    td_text_add(out, "]");
}

void td_print_record(const struct td_result *result)
{
    struct printer printer = {.result = result};
    for (size_t c = 0; c < result->columns.count; c++) {
        make_cell(&printer, c, 0);
        printf("%-13s %s\n", result->columns.items[c].name, printer.scratch.bytes);
    }
    printer_fini(&printer);
}
