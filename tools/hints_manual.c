/*
 * hints_manual.c - the manual of the hints, for a terminal, in Markdown and as a man page.
 *
 * The text marks literal words with `backquotes`, which each format renders in its own way.
 */
#include "tools/hints_manual.h"
#include "adio/hints/table.h"
#include "brio.h"
#include <string.h>

struct manual {
    FILE *out;
    enum hints_format format;
};

static const char introduction[] =
    "The defaults need no tuning. `MPI_File_get_info` reports the values in effect, and "
    "`brio info PATH` their sources. Letter case does not matter. A size may end in `K`, `M`, `G` "
    "or `T` (powers of 1024), with or without `B` or `iB`. A hint without a default is unset.";

static const char *const rules[] = {
    "In order of precedence: the environment, the application's `MPI_Info`, `ROMIO_HINTS`, the "
    "site's `brio.conf`, `/etc/romio-hints`. Among ranks the lowest wins. The file's rank 0 reads "
    "them at each open, but `brio.conf` and a missing `/etc/romio-hints` only once.",
    "No hint fails a call, except an incompatible `brio_driver`. `brio_ignored_hints` lists "
    "invalid values, unused keys, changes to fixed hints, and unknown keys other than the "
    "application's, which may be meant for another library.",
    "A hints file has a `key value` or `key = value` on each line, and `#` comments. Quotes, CRLF "
    "and a byte-order mark are accepted. Of equal keys the first wins. Over 1 MiB, the open fails "
    "with `MPI_ERR_INFO`.",
    "`brio.conf` adds sections, such as `[/scratch]` and `[lustre]`. The longest path wins, then "
    "the filesystem type, then the lines before any section. Its faults fail no open; `brio info` "
    "lists them.",
};

static const struct hint_key variables[] = {
    {"BRIO_HINTS", "`KEY=VALUE` pairs, separated by semicolons or newlines. The last wins."},
    {"MPICH_MPIIO_HINTS", "Cray's `PATTERN:KEY=VALUE:...`, separated by commas or semicolons."},
    {"BRIO_CONFIG", "Replaces `brio.conf`."},
    {"BRIO_DEBUG", "Logs `open`, `plan`, `lock`, `cache`, `io` or `all`."},
    {"BRIO_DISABLE", "`1`, on all ranks, selects the MPI's own MPI-IO."},
    {"BRIO_DRIVER_PATH", "Colon-separated directories of `DRIVER.so`."},
    {"ROMIO_HINTS", "Replaces `/etc/romio-hints`. If unreadable, it is listed as ignored."},
    {"ROMIO_PRINT_HINTS", "Rank 0 prints the hints at each open."},
    {"ROMIO_FSTYPE_FORCE", "The default prefix, such as `nfs:`."},
    {"MPIO_DIRECT_READ", "Sets `direct_read`."},
    {"MPIO_DIRECT_WRITE", "Sets `direct_write`."},
};

static void print_wrapped(FILE *out, const char *text, int indent, int width, bool backquotes)
{
    int column = 0;
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column && column + 1 + length > width) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s", column ? 1 : indent, "");
        for (; *text && *text != ' '; text++)
            if (backquotes || *text != '`')
                column += fputc(*text, out) != EOF;
        text += *text == ' ';
    }
    fputc('\n', out);
}

static void print_roff(FILE *out, const char *text)
{
    bool literal = false;
    for (; *text; text++) {
        if (*text == '`') {
            literal = !literal;
            fputs(literal ? "\\fB" : "\\fP", out);
        } else if (*text == '-' && literal) {
            fputs("\\-", out);
        } else {
            fputc(*text, out);
        }
    }
    fputc('\n', out);
}

static void print_paragraph(const struct manual *manual, const char *text)
{
    fputs(manual->format == HINTS_MAN ? ".PP\n" : "\n", manual->out);
    if (manual->format == HINTS_MAN)
        print_roff(manual->out, text);
    else if (manual->format == HINTS_MARKDOWN)
        print_wrapped(manual->out, text, 0, 100, true);
    else
        print_wrapped(manual->out, text, 2, 79, false);
}

/* `columns` heads the table that follows in Markdown, if there is one. */
static void print_section(const struct manual *manual, const char *title, const char *columns)
{
    if (manual->format == HINTS_MAN) {
        fprintf(manual->out, ".SS %s\n", title);
        return;
    }
    fprintf(manual->out, "\n%s%s\n", manual->format == HINTS_MARKDOWN ? "## " : "", title);
    if (manual->format == HINTS_MARKDOWN && columns) {
        fprintf(manual->out, "\n| %s |\n|---|", columns);
        for (; *columns; columns++)
            fputs(*columns == '|' ? "---|" : "", manual->out);
        fputc('\n', manual->out);
    }
}

/* `values` is NULL for a key that cannot be set. */
static void print_entry(const struct manual *manual, const char *key, const char *values,
                        const char *meaning)
{
    FILE *out = manual->out;
    if (manual->format == HINTS_MARKDOWN) {
        fprintf(out, "| `%s` | %s%s%s |\n", key, values ? values : "", values ? " | " : "",
                meaning);
    } else if (manual->format == HINTS_MAN) {
        fprintf(out, ".TP\n.B %s\n", key);
        if (values) {
            print_roff(out, values);
            fputs(".br\n", out);
        }
        print_roff(out, meaning);
    } else {
        fprintf(out, "\n  %s\n", key);
        if (values)
            print_wrapped(out, values, 6, 79, false);
        print_wrapped(out, meaning, 6, 79, false);
    }
}

struct phrase {
    char text[512];
};

static void append_text(struct phrase *phrase, const char *prefix, const char *literal)
{
    size_t used = strlen(phrase->text);
    (void)snprintf(phrase->text + used, sizeof phrase->text - used, literal ? "%s`%s`" : "%s",
                   prefix, literal);
}

static void append_value(struct phrase *phrase, const char *prefix, const struct hint_row *row,
                         int64_t value)
{
    char buffer[HINT_FORMAT_SIZE];
    int unit = 0;
    for (; row->type == HINT_TYPE_BYTES && value && value % 1024 == 0; value /= 1024)
        unit++;
    if (unit)
        (void)snprintf(buffer, sizeof buffer, "%lld%c", (long long)value, "KMGTPE"[unit - 1]);
    append_text(phrase, prefix, unit ? buffer : hint_value_format(row, value, buffer));
}

static void append_words(struct phrase *phrase, const char *prefix, const struct hint_row *row)
{
    char buffer[HINT_FORMAT_SIZE];
    for (const struct hint_word *word = row->words; word->word; word++) {
        if (strcmp(word->word, hint_value_format(row, word->value, buffer)) == 0) {
            append_text(phrase, prefix, word->word);
            prefix = ", ";
        }
    }
}

static void describe_values(struct phrase *phrase, const struct hint_row *row)
{
    if (row->type == HINT_TYPE_HOST_LIST) {
        append_text(phrase, "", "host[:count],...");
    } else if (row->words) {
        append_words(phrase, row->type == HINT_TYPE_WORD_SET ? "A list of " : "", row);
    } else {
        append_value(phrase, row->type == HINT_TYPE_OCTAL ? "Octal, " : "", row, row->min);
        if (row->max == INT32_MAX)
            append_text(phrase, " or more", NULL);
        else
            append_value(phrase, " to ", row, row->max);
    }
    if (!row->unset_by_default)
        append_value(phrase, "; default ", row, row->initial);
}

static void print_settings(const struct manual *manual, const char *title, bool open_only)
{
    print_section(manual, title, "Key | Values | Meaning");
    for (const struct hint_row *row = hint_rows; row < hint_rows + HINT_COUNT; row++) {
        if (row->open_only == open_only) {
            struct phrase values = {""};
            describe_values(&values, row);
            print_entry(manual, row->key, values.text, row->help);
        }
    }
}

static void print_keys(const struct manual *manual, const char *title, const char *columns,
                       const struct hint_key *keys, size_t count)
{
    print_section(manual, title, columns);
    for (size_t i = 0; i < count; i++)
        print_entry(manual, keys[i].key, NULL, keys[i].help);
}

static void print_unused(const struct manual *manual)
{
    struct phrase keys = {""};
    for (const char *const *key = hint_unused_keys; *key; key++)
        append_text(&keys, key == hint_unused_keys ? "" : ", ", *key);
    print_section(manual, "Other keys, which Brio does not use", NULL);
    print_paragraph(manual, keys.text);
}

void hints_print_table(FILE *out, enum hints_format format)
{
    static const char *const heads[] = {
        [HINTS_TEXT] = "Brio's hints\n",
        [HINTS_MARKDOWN] = "<!-- Made from adio/hints/table.c by `make update-hints-page`. "
                           "-->\n# Hints\n",
        [HINTS_MAN] = ".TH BRIO-HINTS 7 \"\" \"Brio " BRIO_VERSION "\" \"Brio Manual\"\n.nh\n"
                      ".ad l\n.SH NAME\nbrio-hints \\- the MPI-IO hints that Brio understands\n"
                      ".SH DESCRIPTION\n"};
    const struct manual manual = {out, format};

    fputs(heads[format], out);
    print_paragraph(&manual, introduction);
    print_settings(&manual, "Hints that can be changed", false);
    print_settings(&manual, "Hints that are fixed at open", true);
    print_keys(&manual, "Keys that are only reported", "Key | Meaning", hint_reported_keys,
               REPORTED_COUNT);
    print_unused(&manual);
    print_section(&manual, "Where hints come from", NULL);
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        print_paragraph(&manual, rules[i]);
    print_keys(&manual, "Environment", "Variable | Meaning", variables,
               sizeof variables / sizeof *variables);
    if (format == HINTS_MAN)
        fputs(".SH SEE ALSO\n.BR brio (1),\n.BR brio-conform (1)\n", out);
}
