/* site_defaults.c - parse brio.conf into its sections. */
#include "adio/hints/site_defaults.h"
#include "adio/hints/table.h"
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct parser {
    struct site_defaults *defaults;
    struct site_section *section; /* NULL after an invalid header, whose lines apply to no file */
    int line_number;
    invalid_line_handler *handler;
    struct hints line_hints;
};

const char *site_defaults_get_path(void)
{
    const char *path = getenv("BRIO_CONFIG");
    return path && *path ? path : BRIO_SYSCONFDIR "/brio.conf";
}

/* A path that does not exist may differ in letter case from the directory that was meant. */
bool site_section_contains(const struct site_section *section, const char *resolved_path)
{
    size_t length = strlen(section->name);
    bool has_prefix = section->is_resolved ? strncmp(resolved_path, section->name, length) == 0
                                           : ascii_matches(resolved_path, length, section->name);
    return has_prefix && (!resolved_path[length] || resolved_path[length] == '/');
}

static bool is_more_specific(const struct site_section *first, const struct site_section *second)
{
    if (first->kind == SECTION_PATH && second->kind == SECTION_PATH)
        return strlen(first->name) > strlen(second->name);
    return first->kind > second->kind;
}

/* Returns an errno value. */
static int begin_section(struct parser *parser, enum section_kind kind, const char *name)
{
    char *resolved = kind == SECTION_PATH ? realpath(name, NULL) : NULL;
    if (kind == SECTION_PATH && !resolved && errno == ENOMEM)
        return ENOMEM;
    name = resolved ? resolved : name;
    size_t length = strlen(name);
    while (length && name[length - 1] == '/')
        length--;
    struct site_section *section = parser->section = calloc(1, sizeof *section + length + 1);
    if (section) {
        section->kind = kind;
        section->line_number = parser->line_number;
        section->is_resolved = resolved != NULL;
        hints_init(&section->hints);
        for (size_t i = 0; i < length; i++)
            section->name[i] = (char)(kind == SECTION_PATH ? name[i] : ascii_lower(name[i]));
        struct site_section **link = &parser->defaults->sections;
        while (*link && !is_more_specific(section, *link))
            link = &(*link)->next;
        section->next = *link;
        *link = section;
    }
    free(resolved);
    return section ? 0 : ENOMEM;
}

static char *skip_blanks(char *text)
{
    const char *end = text + strlen(text);
    for (size_t length; text < end && (length = hints_get_blank_length(text, end));)
        text += length;
    return text;
}

/* The byte of Latin-1's no-break space also ends UTF-8 characters, such as an 'a' with a grave. */
static char *trim_name(char *text)
{
    char *end = text = skip_blanks(text);
    for (char *cursor = text; *cursor; cursor = skip_blanks(end = cursor)) {
        bool is_multibyte = *cursor++ & 0x80;
        while (is_multibyte && (*cursor & 0xc0) == 0x80)
            cursor++;
    }
    *end = '\0';
    return text;
}

/* A path may contain any character, so the header ends at a bracket that only a comment follows. */
static char *find_closing_bracket(char *header)
{
    while ((header = strchr(header + 1, ']'))) {
        const char *rest = skip_blanks(header + 1);
        if (!*rest || *rest == '#' || *rest == ';' || strncmp(rest, "//", 2) == 0)
            break;
    }
    return header;
}

static void report_invalid_line(const struct parser *parser, const char *cause, const char *text)
{
    if (parser->handler)
        parser->handler(parser->line_number, cause, text);
}

static int parse_header(struct parser *parser, char *header)
{
    char *bracket = find_closing_bracket(header);
    parser->section = NULL;
    if (!bracket) {
        report_invalid_line(parser, "section header does not end with ']'", header);
        return 0;
    }
    *bracket = '\0';
    const char *name = trim_name(header + 1);
    if (*name == '/')
        return begin_section(parser, SECTION_PATH, name);
    if (*name && !strchr(name, '/'))
        return begin_section(parser, SECTION_FILESYSTEM, name);
    report_invalid_line(parser, "section is neither an absolute path nor a filesystem type", name);
    return 0;
}

static void parse_pairs(struct parser *parser, const char *line)
{
    struct site_section *section = parser->section;
    struct hints *parsed = &parser->line_hints;
    hints_init(parsed);
    hints_parse(parsed, line, strlen(line), SOURCE_FILE);
    if (*parsed->ignored)
        report_invalid_line(parser, "unknown key or invalid value", line);
    if (!section)
        return;
    for (int hint = 0; hint < HINT_COUNT; hint++)
        if (parsed->source[hint] > section->hints.source[hint])
            section->hint_line_numbers[hint] = parser->line_number;
    hints_merge(&section->hints, parsed);
}

/* Dropping NUL bytes decodes ASCII text in UTF-16, as in a hints file. */
static void drop_nul_bytes(char *text, size_t length)
{
    char *output = text;
    for (size_t i = 0; i < length; i++)
        if (text[i])
            *output++ = text[i];
    *output = '\0';
}

/* Returns an errno value. */
static int parse_lines(struct parser *parser, char *text)
{
    int errnum = begin_section(parser, SECTION_GLOBAL, "");
    while (!errnum && *text) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        parser->line_number++;
        line = skip_blanks(line);
        if (*line == '[')
            errnum = parse_header(parser, line);
        else
            parse_pairs(parser, line);
    }
    return errnum;
}

static void free_defaults(struct site_defaults *defaults)
{
    for (struct site_section *section; defaults && (section = defaults->sections); free(section))
        defaults->sections = section->next;
    free(defaults);
}

static struct site_defaults *read_defaults(invalid_line_handler *handler)
{
    char *text = NULL;
    size_t length;
    struct site_defaults *defaults = calloc(1, sizeof *defaults);
    struct parser *parser = calloc(1, sizeof *parser);
    int errnum =
        defaults && parser ? hints_read_file(site_defaults_get_path(), &text, &length) : ENOMEM;
    if (!errnum) {
        parser->defaults = defaults;
        parser->handler = handler;
        drop_nul_bytes(text, length);
        errnum = parse_lines(parser, text);
    }
    free(text);
    free(parser);
    if (errnum == ENOMEM) {
        free_defaults(defaults);
        return NULL;
    }
    defaults->errnum = errnum;
    return defaults;
}

const struct site_defaults *site_defaults_load(invalid_line_handler *handler)
{
    static _Atomic(struct site_defaults *) loaded;
    struct site_defaults *defaults = loaded ? NULL : read_defaults(handler), *expected = NULL;
    if (defaults && !atomic_compare_exchange_strong(&loaded, &expected, defaults))
        free_defaults(defaults); /* another thread has read the file too */
    return loaded;
}
