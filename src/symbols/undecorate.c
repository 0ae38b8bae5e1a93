#include "symbols/undecorate.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { REMEMBERED = 10, DEEPEST = 100, LONGEST = 8192 };

/* These stand in a name for what is known only later. */
#define OWN_CLASS "\1"
#define RESULT_TYPE "\2"

/* C writes a type on both sides of what is declared. */
struct type {
    const char *before, *after;
    const char *convention; /* of a function; otherwise NULL */
};

/* A digit stands for one of the first ten names, or types of parameters. A template's arguments start afresh. */
struct history {
    const char *keys[REMEMBERED], *names[REMEMBERED], *types[REMEMBERED];
    size_t name_count, type_count;
};

struct parser {
    const char *rest;
    struct history history;
    TD_VEC(char *) strings;
    int depth;
    bool failed;
};

static const char *fail(struct parser *p)
{
    p->failed = true;
    p->rest = "";
    return "";
}

static TD_PRINTF(2) const char *join(struct parser *p, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    td_vec_push(&p->strings, td_vformat(format, args));
    va_end(args);
    return strlen(td_vec_last(&p->strings)) > LONGEST ? fail(p) : td_vec_last(&p->strings);
}

static bool take(struct parser *p, const char *prefix)
{
    bool found = strncmp(p->rest, prefix, strlen(prefix)) == 0;
    p->rest += found ? strlen(prefix) : 0;
    return found;
}

static char next(struct parser *p)
{
    return *p->rest ? *p->rest++ : *fail(p);
}

/* The word that a digit or a capital stands for in a list that bars divide. */
static const char *pick(struct parser *p, const char *words, char code)
{
    int index = isdigit((unsigned char)code) ? code - '0' : code >= 'A' && code <= 'Z' ? code - 'A' + 10 : -1;
    for (; index > 0 && words; index--)
        words = strchr(words, '|') ? strchr(words, '|') + 1 : NULL;
    return index || !words || *words == '|' ? fail(p) : join(p, "%.*s", (int)strcspn(words, "|"), words);
}

static const char *space_after(const char *text)
{
    return *text && (isalnum((unsigned char)text[strlen(text) - 1]) || strchr(">_", text[strlen(text) - 1])) ? " " : "";
}

static const char *replace(struct parser *p, const char *text, const char *mark, const char *with)
{
    const char *at = strstr(text, mark);
    return at ? join(p, "%.*s%s%s", (int)(at - text), text, with, at + 1) : text;
}

/* A digit is one more than itself; otherwise the letters A to P are hexadecimal digits. */
static const char *parse_number(struct parser *p)
{
    const char *sign = take(p, "?") ? "-" : "";
    uint64_t value = 0;
    if (isdigit((unsigned char)*p->rest))
        return join(p, "%s%d", sign, next(p) - '0' + 1);
    while (*p->rest >= 'A' && *p->rest <= 'P')
        value = value << 4 | (uint64_t)(next(p) - 'A');
    return take(p, "@") ? join(p, "%s%" PRIu64, sign, value) : fail(p);
}

static const char *remember(struct parser *p, const char *key, const char *name)
{
    struct history *history = &p->history;
    size_t i = 0;
    while (i < history->name_count && strcmp(history->keys[i], key) != 0)
        i++;
    if (i == history->name_count && i < REMEMBERED) {
        history->keys[i] = key;
        history->names[history->name_count++] = name;
    }
    return name;
}

static const char *parse_word(struct parser *p)
{
    size_t length = strcspn(p->rest, "@");
    const char *word = join(p, "%.*s", (int)length, p->rest);
    p->rest += p->failed ? 0 : length;
    return length && take(p, "@") ? word : fail(p);
}

static const char *parse_operator(struct parser *p)
{
    static const char plain[] =
        "||new|delete|=|>>|<<|!|==|!=|[]||->|*|++|--|-|+|&|->*|/|%|<|<=|>|>=|,|()|~|^||&&||*=|+=|-=";
    static const char longer[] = "/=|%=|>>=|<<=|&=||^=||||||||||||||||||||||||new[]|delete[]";
    static const char made[] =
        "|||||||vftable|vbtable|vcall||||vbase dtor|vector deleting dtor|default ctor closure|scalar deleting dtor|"
        "vector ctor iterator|vector dtor iterator|vector vbase ctor iterator||eh vector ctor iterator|"
        "eh vector dtor iterator|eh vector vbase ctor iterator|copy ctor closure";
    static const char *const exceptions[][2] = {
        {"0", OWN_CLASS},    {"1", "~" OWN_CLASS}, {"B", "operator" RESULT_TYPE}, {"U", "operator|"},
        {"W", "operator||"}, {"_5", "operator|="}, {"__L", "operator co_await"},  {"__M", "operator<=>"},
    };
    for (size_t i = 0; i < TD_COUNT(exceptions); i++)
        if (take(p, exceptions[i][0]))
            return exceptions[i][1];
    if (take(p, "__K"))
        return join(p, "operator \"\"%s", parse_word(p));
    bool is_longer = take(p, "_");
    char code = next(p);
    if (is_longer && code > '6' && code < 'U')
        return join(p, "`%s'", pick(p, made, code));
    const char *sign = pick(p, is_longer ? longer : plain, code);
    return join(p, "operator%s%s", isalpha((unsigned char)*sign) ? " " : "", sign);
}

static struct type parse_type(struct parser *p);
static const char *parse_symbol(struct parser *p, bool whole);
static const char *parse_name(struct parser *p, bool of_symbol);

static const char *type_text(struct parser *p, struct type type)
{
    return join(p, "%s%s%s", type.before, type.convention ? type.convention : "", type.after);
}

static const char *parse_argument(struct parser *p)
{
    if (take(p, "$S") || take(p, "$$V") || take(p, "$$$V") || take(p, "$$Z")) /* an empty pack */
        return "";
    if (take(p, "$0"))
        return parse_number(p);
    if (take(p, "$1"))
        return join(p, "&%s", parse_symbol(p, true));
    if (take(p, "$E"))
        return parse_symbol(p, true);
    if (take(p, "$$Y"))
        return parse_name(p, false);
    take(p, "$$B");
    return type_text(p, parse_type(p));
}

static const char *parse_piece(struct parser *p, bool of_symbol);

static const char *parse_template(struct parser *p)
{
    const struct history outer = p->history;
    p->history = (struct history){.name_count = 0};
    const char *name = parse_piece(p, true), *arguments = "";
    while (!p->failed && !take(p, "@")) {
        const char *argument = parse_argument(p);
        arguments = join(p, "%s%s%s", arguments, *arguments && *argument ? ", " : "", argument);
    }
    p->history = outer;
    return strstr(name, RESULT_TYPE) ? join(p, "operator<%s>" RESULT_TYPE, arguments)
                                     : join(p, "%s<%s>", name, arguments);
}

/* One part of a name. A symbol's own may be an operator; a scope may be a function, or have no name. */
static const char *parse_piece(struct parser *p, bool of_symbol)
{
    const char *piece;
    if (++p->depth > DEEPEST) {
        piece = fail(p);
    } else if (isdigit((unsigned char)*p->rest)) {
        size_t index = (size_t)(next(p) - '0');
        piece = index < p->history.name_count ? p->history.names[index] : fail(p);
    } else if (take(p, "?$")) {
        piece = parse_template(p);
        piece = of_symbol ? piece : remember(p, piece, piece);
    } else if (!take(p, "?")) {
        piece = parse_word(p);
        remember(p, piece, piece);
    } else if (of_symbol) {
        piece = parse_operator(p);
    } else if (take(p, "A")) {
        piece = remember(p, *p->rest == '@' && take(p, "@") ? "" : parse_word(p), "`anonymous namespace'");
    } else {
        const char *number = parse_number(p);
        piece = take(p, "?") ? join(p, "`%s'::`%s'", parse_symbol(p, true), number) : fail(p);
    }
    p->depth--;
    return piece;
}

/* The innermost part comes first. */
static const char *parse_name(struct parser *p, bool of_symbol)
{
    const char *name = parse_piece(p, of_symbol);
    while (!p->failed && !take(p, "@")) {
        const char *scope = parse_piece(p, false);
        name = join(p, "%s::%s", scope, replace(p, name, OWN_CLASS, scope));
    }
    return strstr(name, OWN_CLASS) ? fail(p) : name;
}

static const char *qualifiers_of(char code)
{
    static const char *const words[] = {"", "const", "volatile", "const volatile"};
    return words[(code - 'A') & 3];
}

static struct type qualified(struct parser *p, struct type type, char code)
{
    const char *words = qualifiers_of(code);
    type.before = join(p, "%s%s%s", type.before, *words ? space_after(type.before) : "", words);
    return type;
}

/* Those that only say how wide or how aligned a pointer is. */
static void skip_modifiers(struct parser *p)
{
    while (take(p, "E") || take(p, "I") || take(p, "F")) {
    }
}

static const char *parse_parameters(struct parser *p)
{
    const char *list = "";
    if (take(p, "X"))
        return "void";
    while (!p->failed && !take(p, "@")) {
        const char *start = p->rest, *type;
        if (take(p, "Z"))
            return join(p, "%s%s...", list, *list ? ", " : "");
        if (isdigit((unsigned char)*start)) {
            size_t index = (size_t)(next(p) - '0');
            type = index < p->history.type_count ? p->history.types[index] : fail(p);
        } else {
            type = type_text(p, parse_type(p));
            if (!p->failed && p->rest > start + 1 && p->history.type_count < REMEMBERED)
                p->history.types[p->history.type_count++] = type;
        }
        list = join(p, "%s%s%s", list, *list ? ", " : "", type);
    }
    return list;
}

static struct type parse_function(struct parser *p, bool has_this, const char **result_text)
{
    static const char conventions[] =
        "||||||||||__cdecl|__cdecl|__pascal|__pascal|__thiscall|__thiscall|__stdcall|__stdcall|"
        "__fastcall|__fastcall|||__clrcall|__clrcall|||__vectorcall";
    const char *reference = "", *qualifiers = "";
    if (has_this) {
        skip_modifiers(p);
        reference = take(p, "G") ? " &" : take(p, "H") ? " &&" : "";
        qualifiers = qualifiers_of(next(p));
    }
    const char *convention = pick(p, conventions, next(p));
    const struct type result = take(p, "@") ? (struct type){"", "", NULL} : parse_type(p);
    const char *parameters = parse_parameters(p), *throws = take(p, "_E") ? " noexcept" : take(p, "Z") ? "" : fail(p);
    *result_text = type_text(p, result);
    return (struct type){
        join(p, "%s%s", result.before, *result.before ? " " : ""),
        join(p, "(%s)%s%s%s%s%s", parameters, *qualifiers ? " " : "", qualifiers, throws, reference, result.after),
        convention};
}

static struct type parse_pointer(struct parser *p, const char *sign, char own_qualifiers)
{
    const char *owner = "", *unused;
    struct type target;
    if (take(p, "6")) {
        target = parse_function(p, false, &unused);
    } else if (take(p, "8")) {
        owner = join(p, "%s::", parse_name(p, false));
        target = parse_function(p, true, &unused);
    } else {
        skip_modifiers(p);
        char code = next(p);
        owner = code >= 'Q' ? join(p, "%s::", parse_name(p, false)) : "";
        target = qualified(p, parse_type(p), code);
    }
    bool needs_brackets = target.convention || *target.after == '[';
    return (struct type){join(p, "%s%s%s%s%s%s%s%s", target.before, space_after(target.before),
                              needs_brackets ? "(" : "", target.convention ? target.convention : "",
                              target.convention ? " " : "", owner, sign, qualifiers_of(own_qualifiers)),
                         join(p, "%s%s", needs_brackets ? ")" : "", target.after), NULL};
}

static struct type parse_array(struct parser *p)
{
    const char *sizes = "";
    for (long count = strtol(parse_number(p), NULL, 10); count > 0 && !p->failed; count--) {
        const char *size = parse_number(p);
        sizes = join(p, "%s[%s]", sizes, strcmp(size, "0") == 0 ? "" : size);
    }
    const struct type item = parse_type(p);
    return (struct type){item.before, join(p, "%s%s", sizes, item.after), NULL};
}

static struct type parse_plain_type(struct parser *p)
{
    static const char plain[] =
        "||||||||||||signed char|char|unsigned char|short|unsigned short|int|unsigned int|long|unsigned long||"
        "float|double|long double|||||union|struct|class|enum|void";
    static const char longer[] =
        "|||||||||||||||||||__int64|unsigned __int64|||bool|||char8_t||char16_t||char32_t||wchar_t";
    const char *unused;
    if (take(p, "$$T"))
        return (struct type){"std::nullptr_t", "", NULL};
    if (take(p, "$$Q"))
        return parse_pointer(p, "&&", 'A');
    if (take(p, "$$A6"))
        return parse_function(p, false, &unused);
    if (take(p, "$$A8@@"))
        return parse_function(p, true, &unused);
    if (take(p, "Y"))
        return parse_array(p);
    if (take(p, "_"))
        return (struct type){pick(p, longer, next(p)), "", NULL};

    char code = next(p);
    if (code == 'A' || (code >= 'P' && code <= 'S'))
        return parse_pointer(p, code == 'A' ? "&" : "*", code == 'A' ? code : (char)(code - 'P' + 'A'));
    if (code == '?') /* as for a result that is deduced */
        return (struct type){parse_name(p, false), "", NULL};
    const char *word = pick(p, plain, code);
    take(p, code == 'W' ? "4" : "");
    return (struct type){code >= 'T' && code <= 'W' ? join(p, "%s %s", word, parse_name(p, false)) : word, "", NULL};
}

static struct type parse_type(struct parser *p)
{
    if (++p->depth > DEEPEST)
        fail(p);
    bool is_qualified = take(p, "$$C") || (p->rest[0] == '?' && p->rest[1] >= 'A' && p->rest[1] <= 'D' && take(p, "?"));
    char code = is_qualified ? next(p) : 'A';
    const struct type type = qualified(p, parse_plain_type(p), code);
    p->depth--;
    return type;
}

static const char *parse_variable(struct parser *p, const char *name)
{
    static const char *const places[] = {"private: static ", "protected: static ", "public: static ", "", ""};
    const char *place = places[next(p) - '0'];
    struct type type = parse_type(p);
    skip_modifiers(p);
    char code = next(p);
    type = strpbrk(type.before, "*&") ? type : qualified(p, type, code);
    return join(p, "%s%s%s%s%s", place, type.before, space_after(type.before), name, type.after);
}

/* The letters go in eights by access, and within those in pairs: plain, static, virtual and thunk. */
static const char *parse_signature(struct parser *p, const char *name, bool whole)
{
    static const char *const accesses[] = {"private: ", "protected: ", "public: ", ""}, *const kinds[] = {"", "static ",
                                                                                                          "virtual ",
                                                                                                          ""};
    const char *result;
    if (*p->rest >= '0' && *p->rest <= '4')
        return parse_variable(p, name);
    if (take(p, "9"))
        return join(p, "extern \"C\" %s", name);
    int code = next(p) - 'A';
    if (code < 0 || code >= 26 || code % 8 / 2 == 3)
        return fail(p);
    const struct type type = parse_function(p, code < 24 && code % 8 / 2 != 1, &result);
    name = replace(p, name, RESULT_TYPE, join(p, " %s", result));
    return whole ? join(p, "%s%s%s%s %s%s", accesses[code / 8], kinds[code % 8 / 2], type.before, type.convention, name,
                        type.after)
                 : name;
}

static const char *parse_symbol(struct parser *p, bool whole)
{
    const char *made = take(p, "??__E") ? "initializer" : take(p, "??__F") ? "atexit destructor" : NULL;
    if (made && *p->rest == '?' && p->rest[1] != '$')
        return whole ? fail(p) : join(p, "`dynamic %s for `%s''", made, parse_symbol(p, true));
    const char *name = made || take(p, "?") ? parse_name(p, true) : fail(p);
    name = made ? join(p, "`dynamic %s for '%s''", made, name) : name;
    return whole || strstr(name, RESULT_TYPE) ? parse_signature(p, name, whole) : name;
}

char *td_undecorate(const char *symbol)
{
    struct parser parser = {.rest = strlen(symbol) > LONGEST ? "" : symbol};
    const char *name = parse_symbol(&parser, false);
    char *result = parser.failed ? NULL : td_format("%s", name);
    for (size_t i = 0; i < parser.strings.count; i++)
        free(parser.strings.items[i]);
    td_vec_free(&parser.strings);
    return result;
}
