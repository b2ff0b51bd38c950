/*
 * reader.c - read the records of a report, even if it is damaged or reformatted.
 *
 * The text is parsed as a sequence of JSON values and not of lines, since an editor may have
 * indented it, changed its line ends or made one array of it. After an error, parsing resumes at
 * the next record, which may be on the same line if a killed job left half of one.
 */
#include "tools/report/reader.h"
#include "adio/base/text.h"
#include "adio/report/shards.h"
#include "tools/report/arena.h"
#include "tools/report/text.h"
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MESSAGES = 5 };

struct reader {
    const char *name;
    const char *cursor, *end;
    long line, records, error_count;
    struct jobs *jobs;
    bool is_shard;
};

/* Returns NULL with errno set, or text that has a NUL after its end. */
static char *read_file(const char *path, size_t *size)
{
    char *text, block[1 << 16];
    FILE *in = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    if (!in)
        return NULL;
    FILE *copy = require_allocation(open_memstream(&text, size));
    for (size_t length; (length = fread(block, 1, sizeof block, in));)
        require_allocation(fwrite(block, 1, length, copy) == length ? block : NULL);
    require_allocation(fclose(copy) ? NULL : block);
    if (ferror(in)) {
        free(text);
        text = NULL;
    }
    if (in != stdin)
        fclose(in);
    return text;
}

static bool ends_line(const char *cursor)
{
    return cursor[0] == '\n' || (cursor[0] == '\r' && cursor[1] != '\n');
}

static void advance(struct reader *reader, size_t bytes)
{
    for (; bytes && reader->cursor < reader->end; bytes--)
        reader->line += ends_line(reader->cursor++);
}

/* Byte-order marks can be anywhere once files were concatenated. Brackets are those of an array. */
static bool skip_to_value(struct reader *reader)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    for (;;) {
        size_t skipped_bytes = has_prefix(reader->cursor, byte_order_mark)
                                   ? strlen(byte_order_mark)
                                   : strspn(reader->cursor, " \t\r\n\f\x1a[],");
        if (!skipped_bytes)
            return reader->cursor < reader->end;
        advance(reader, skipped_bytes);
    }
}

static bool starts_record(const char *cursor)
{
    return *cursor == '{' &&
           (ends_line(cursor - 1) ||
            has_prefix(cursor + 1 + strspn(cursor + 1, " \t\r\n"), "\"brio_version\""));
}

static void warn_skipped_line(struct reader *reader, const char *description)
{
    if (reader->error_count++ < MAX_MESSAGES)
        warnx("%s: line %ld %s; it is skipped", reader->name, reader->line, description);
}

/* The parser has continued into the next record, or found no end on this one's line. */
static bool is_truncated(const char *start, const json_error_t *error, const char *next)
{
    const char *stop = start + error->position;
    if (*start != '{' || stop > next)
        return *start == '{';
    bool misplaced_end = stop[-1] == '}' && json_error_code(error) == json_error_invalid_syntax;
    return !misplaced_end && stop + strspn(stop, " \t\r\n") >= next;
}

static void skip_invalid_text(struct reader *reader, const json_error_t *error)
{
    const char *next = reader->cursor + 1;
    while (next < reader->end && !starts_record(next))
        next++;
    if (is_truncated(reader->cursor, error, next))
        warn_skipped_line(reader, "is truncated");
    else if (*reader->cursor == '{')
        warn_skipped_line(
            reader, arena_printf("is not valid JSON in UTF-8 (%s)", escape_controls(error->text)));
    else
        warn_skipped_line(reader,
                          "is not JSON in UTF-8, as --report=FILE and BRIO_REPORT=FILE write it");
    advance(reader, (size_t)(next - reader->cursor));
}

static void add_record(struct reader *reader, const json_t *json)
{
    const char *invalid_key;
    struct record *record = record_from_json(json, &invalid_key);
    if (!record) {
        warn_skipped_line(reader,
                          arena_printf("is not a record of Brio's: \"%s\" is missing, of the wrong "
                                       "type or out of range",
                                       invalid_key));
        return;
    }
    record->source = reader->name;
    record->line = reader->line;
    reader->records++;
    jobs_add(reader->jobs, record, reader->is_shard);
}

static void read_values(struct reader *reader)
{
    while (skip_to_value(reader)) {
        json_error_t error;
        size_t remaining_bytes = (size_t)(reader->end - reader->cursor);
        json_t *json =
            json_loadb(reader->cursor, remaining_bytes < INT_MAX ? remaining_bytes : INT_MAX,
                       JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &error);
        if (!json) {
            skip_invalid_text(reader, &error);
            continue;
        }
        const json_t *diagnostics = json_object_get(json, "no_record");
        if (diagnostics)
            reader->jobs->diagnostics = arena_retain_json((json_t *)diagnostics);
        else if (json_object_get(json, "builtin"))
            warn_skipped_line(reader, "has only the totals of a job on the MPI's own MPI-IO");
        else
            add_record(reader, json);
        advance(reader, (size_t)error.position);
        json_decref(json);
    }
}

/* Adds to the reader's counts. Returns an errno value. */
static int read_records(struct reader *reader, const char *path)
{
    size_t size;
    char *text = read_file(path, &size);
    if (!text)
        return errno;
    reader->name = strcmp(path, "-") ? escape_controls(arena_strdup(path)) : "standard input";
    reader->cursor = text;
    reader->end = text + size;
    reader->line = 1;
    read_values(reader);
    free(text);
    return 0;
}

static void read_shard(const char *path, void *reader)
{
    ((struct reader *)reader)->is_shard = true;
    int errnum = read_records(reader, path);
    if (errnum)
        warnx("cannot read %s: %s", escape_controls(path), strerror(errnum));
}

bool read_report(const char *path, struct jobs *jobs)
{
    struct reader reader = {.jobs = jobs};
    int errnum = read_records(&reader, path);
    const char *name = errnum ? escape_controls(path) : reader.name;
    shards_visit(path, NULL, read_shard, &reader);
    if (errnum && !(errnum == ENOENT && reader.is_shard)) {
        warnx("cannot read %s: %s", name, strerror(errnum));
        return false;
    }
    if (reader.error_count > MAX_MESSAGES)
        warnx("%s: %ld more lines are skipped", name, reader.error_count - MAX_MESSAGES);
    if (!reader.records && !reader.error_count && !jobs->may_be_empty)
        warnx("%s: line 1: the report is empty, so the job closed no file through Brio; "
              "'brio run --report' reports the cause",
              name);
    return reader.records;
}
