/* parse.c - a tolerant parser for a hints file and for BRIO_HINTS. */
#include "adio/hints/table.h"
#include <string.h>

/* One "key = value" without its comment and quotes, and with single spaces for blanks. */
struct pair {
    char text[2 * HINT_VALUE_SIZE]; /* a truncated value is too long anyway */
    size_t length;
};

/*
 * No key or value contains a quotation mark or a non-ASCII character, so these count as whitespace
 * anywhere. Editors insert the invisible ones automatically.
 */
static const char *const blanks[] = {
    "\"",           "'", /* quotation marks */
    "\xe2\x80\x98", "\xe2\x80\x99",
    "\xe2\x80\x9c", "\xe2\x80\x9d", /* curly ones */
    "\xc2\xa0",     "\xe2\x80\xaf",
    "\xe2\x80\x8b", "\xa0", /* no-break and zero-width spaces */
    "\xef\xbb\xbf", "\xff\xfe",
    "\xfe\xff", /* byte-order marks */
    "\x1a",     /* the end of a DOS file */
};

size_t hints_get_blank_length(const char *cursor, const char *end)
{
    if (is_blank(*cursor))
        return 1;
    for (size_t i = 0; i < sizeof blanks / sizeof *blanks; i++) {
        if (*cursor != *blanks[i])
            continue;
        size_t length = strlen(blanks[i]);
        if (length <= (size_t)(end - cursor) && memcmp(cursor, blanks[i], length) == 0)
            return length;
    }
    return 0;
}

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static bool ends_in_blank(const struct pair *pair)
{
    return !pair->length || pair->text[pair->length - 1] == ' ';
}

/* In a file, a semicolon after whitespace begins a comment, as in an INI file. */
static bool begin_comment(struct pair *pair, char next, enum hint_source source)
{
    if (next == '/' && pair->length && pair->text[pair->length - 1] == '/') {
        pair->length--;
        return true;
    }
    return next == '#' || (next == ';' && source == SOURCE_FILE && ends_in_blank(pair));
}

/* Returns the start of the next pair. Dropping NUL bytes also decodes ASCII text in UTF-16. */
static const char *scan_pair(struct pair *pair, const char *cursor, const char *end,
                             enum hint_source source)
{
    bool comment = false;
    for (pair->length = 0; cursor < end && !is_line_end(*cursor);) {
        comment = comment || begin_comment(pair, *cursor, source);
        if (*cursor == ';' && !comment)
            break;
        size_t blank = hints_get_blank_length(cursor, end);
        if (*cursor && !comment && !(blank && ends_in_blank(pair)) &&
            pair->length < sizeof pair->text - 1)
            pair->text[pair->length++] = (char)(blank ? ' ' : *cursor);
        cursor += blank ? blank : 1;
    }
    pair->text[pair->length] = '\0';
    return cursor < end ? cursor + 1 : end;
}

static void apply_pair(struct hints *hints, struct pair *pair, enum hint_source source)
{
    char *key_end = pair->text + strcspn(pair->text, " =:");
    const char *value = key_end + (*key_end == ' ');
    if (*value == '=' || *value == ':')
        value++;
    if (key_end == pair->text) {
        hints_record_ignored(hints, pair->text, pair->length);
        return;
    }
    *key_end = '\0';
    hints_set(hints, pair->text, value, source);
}

void hints_parse(struct hints *hints, const char *text, size_t length, enum hint_source source)
{
    struct pair pair;
    for (const char *cursor = text; cursor < text + length;) {
        cursor = scan_pair(&pair, cursor, text + length, source);
        apply_pair(hints, &pair, source);
    }
}
