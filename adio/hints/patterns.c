/*
 * patterns.c - hints for the files that match a pattern, in the syntax of Cray MPICH:
 *
 * MPICH_MPIIO_HINTS="*.h5:striping_factor=8:cb_config_list=#*:2#,log*:romio_cb_write=disable"
 *
 * A semicolon separates patterns as a comma does. One that a bare "key=" follows separates pairs.
 */
#include "adio/hints/table.h"
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char variable[] = "MPICH_MPIIO_HINTS";
static const char padding[] = " \t\r\n\"'\\"; /* job scripts leave these around an item */

/* A pattern without a slash may also match the last part of the path alone. */
static bool pattern_matches(const char *text, size_t length, const char *name, const char *path)
{
    char pattern[PATH_MAX];
    const char *slash = strrchr(path, '/');
    trim_blanks(&text, &length);
    (void)snprintf(pattern, sizeof pattern, "%.*s", (int)length, text);
    return fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, path, 0) == 0 ||
           (slash && fnmatch(pattern, slash + 1, 0) == 0);
}

/* A colon that no "key=" follows belongs to a list of hosts, as in cb_config_list=*:2. */
static bool ends_pair(const char *cursor)
{
    if (*cursor != ':')
        return !*cursor || *cursor == ',' || *cursor == ';';
    return cursor[1] != '*' && (cursor[1] < '0' || cursor[1] > '9');
}

/* Copies a pair without the '#' signs that protect a value's commas and colons. Returns its end. */
static const char *scan_pair(const char *cursor, char *pair, size_t size)
{
    size_t length = 0;
    for (bool quoted = false; *cursor && (quoted || !ends_pair(cursor)); cursor++) {
        if (*cursor == '#')
            quoted = !quoted;
        else if (*cursor != '\\' && length < size - 1)
            pair[length++] = *cursor;
    }
    pair[length] = '\0';
    return cursor;
}

static bool begins_with_key(const char *text)
{
    return text[strcspn(text, "=:,;")] == '=';
}

/* Parses one "pattern:key=value:...", and returns its end. The pattern may contain colons. */
static const char *parse_item(struct hints *hints, const char *item, const char *name,
                              const char *path)
{
    char pair[2 * HINT_VALUE_SIZE];
    size_t head = strcspn(item, "=,;");
    const char *cursor = item[head] == '=' ? memrchr(item, ':', head) : NULL;
    if (!cursor) {
        hints_record_ignored(hints, variable, strlen(variable));
        return item + strcspn(item, ",;");
    }
    bool applies = pattern_matches(item, (size_t)(cursor - item), name, path);
    while (*cursor == ':' || (*cursor == ';' && begins_with_key(cursor + 1))) {
        cursor = scan_pair(cursor + 1, pair, sizeof pair);
        if (applies)
            hints_parse(hints, pair, strlen(pair), SOURCE_ENVIRONMENT);
    }
    return cursor;
}

void hints_load_patterns(struct hints *hints, const char *name, const char *path)
{
    const char *cursor = getenv(variable);
    while (cursor && *(cursor += strspn(cursor, padding)))
        cursor =
            *cursor == ',' || *cursor == ';' ? cursor + 1 : parse_item(hints, cursor, name, path);
}
