/* export.c - the results as JSON and as JUnit XML. */
#include "tools/conform/export.h"
#include "tools/conform/job.h"
#include "tools/conform/options.h"
#include "tools/conform/results.h"
#include "tools/conform/target.h"
#include <string.h>

/* The length of the well-formed UTF-8 character that starts here, or 0. */
static size_t get_character_length(const unsigned char *cursor)
{
    static const unsigned min_code_point[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*cursor < 0x80)
        return 1;
    if (*cursor < 0xc0 || *cursor > 0xf4)
        return 0;
    size_t length = 2U + (*cursor >= 0xe0) + (*cursor >= 0xf0);
    unsigned code = *cursor & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((cursor[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (cursor[i] & 0x3fU);
    }
    bool reserved = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
    return code < min_code_point[length] || code > 0x10ffff || reserved ? 0 : length;
}

/* Both formats require UTF-8, so an invalid byte of a file name becomes U+FFFD. */
static void write_quoted(FILE *out, const char *string, const char *special, const char *escape)
{
    fputc('"', out);
    for (const unsigned char *cursor = (const unsigned char *)string; *cursor;) {
        size_t length = get_character_length(cursor);
        if (strchr(special, *cursor))
            fprintf(out, escape, *cursor);
        else if (length == 0 || *cursor < ' ')
            fputs("\xef\xbf\xbd", out);
        else
            fwrite(cursor, 1, length, out);
        cursor += length ? length : 1;
    }
    fputc('"', out);
}

static void write_member(FILE *out, const char *key, const char *value, const char *suffix)
{
    fprintf(out, "\"%s\": ", key);
    write_quoted(out, value, "\"\\\n\t", "\\u%04x");
    fputs(suffix, out);
}

static void write_json_check(FILE *out, const struct result *result)
{
    static const char *const outcome_names[OUTCOME_COUNT] = {"passed", "skipped", "finding",
                                                             "failed"};
    fputs("    {", out);
    write_member(out, "name", result->check->name, ", ");
    write_member(out, "section", result->check->section, ", ");
    write_member(out, "summary", result->check->summary, ", ");
    write_member(out, "result", outcome_names[result->status.outcome], ", ");
    write_member(out, "detail", result->status.detail, ", ");
    fprintf(out, "\"seconds\": %.3f}", result->seconds);
}

void export_json(FILE *out, const char *assessment)
{
    fputs("{\n  ", out);
    write_member(out, "library", target.library, ",\n  ");
    write_member(out, "driver", target.driver, ",\n  ");
    write_member(out, "directory", options.directory, ",\n  ");
    write_member(out, "filesystem", target.filesystem, ",\n  ");
    write_member(out, "mount_options", target.mount_options, ",\n  ");
    write_member(out, "kernel", target.kernel, ",\n  ");
    write_member(out, "hints", target.hints + (*target.hints == ' '), ",\n  ");
    write_member(out, "verdict", assessment, ",\n  ");
    fprintf(out, "\"ranks\": %d,\n  \"nodes\": %d,\n", job.ranks, job.nodes);
    fprintf(out, "  \"passed\": %d,\n  \"failed\": %d,\n  \"findings\": %d,\n  \"skipped\": %d,\n",
            results.outcome_counts[PASSED], results.outcome_counts[FAILED],
            results.outcome_counts[FINDING], results.outcome_counts[SKIPPED]);
    fputs("  \"checks\": [\n", out);
    for (int i = 0; i < results.count; i++) {
        write_json_check(out, &results.items[i]);
        fputs(i + 1 < results.count ? ",\n" : "\n", out);
    }
    fputs("  ]\n}\n", out);
}

static void write_attribute(FILE *out, const char *prefix, const char *value, const char *suffix)
{
    fputs(prefix, out);
    write_quoted(out, value, "\"&<>\n\t", "&#%d;");
    fputs(suffix, out);
}

static void write_junit_property(FILE *out, const char *name, const char *value)
{
    write_attribute(out, "      <property name=", name, "");
    write_attribute(out, " value=", value, "/>\n");
}

static void write_junit_case(FILE *out, const struct result *result)
{
    static const char *const opening[OUTCOME_COUNT] = {
        [SKIPPED] = "<skipped message=",
        [FINDING] = "<properties><property name=\"finding\" value=",
        [FAILED] = "<failure message="};
    enum outcome outcome = result->status.outcome;
    write_attribute(out, "    <testcase name=", result->check->name, "");
    write_attribute(out, " classname=", result->check->section, "");
    fprintf(out, " time=\"%.3f\">", result->seconds);
    if (outcome != PASSED)
        write_attribute(out, opening[outcome], result->status.detail,
                        outcome == FINDING ? "/></properties>" : "/>");
    fputs("</testcase>\n", out);
}

void export_junit(FILE *out, const char *assessment)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", out);
    fprintf(out,
            "  <testsuite name=\"brio-conform\" tests=\"%d\" failures=\"%d\" errors=\"0\" "
            "skipped=\"%d\">\n    <properties>\n",
            results.count, results.outcome_counts[FAILED], results.outcome_counts[SKIPPED]);
    write_junit_property(out, "library", target.library);
    write_junit_property(out, "driver", target.driver);
    write_junit_property(out, "directory", options.directory);
    write_junit_property(out, "filesystem", target.filesystem);
    write_junit_property(out, "verdict", assessment);
    fputs("    </properties>\n", out);
    for (int i = 0; i < results.count; i++)
        write_junit_case(out, &results.items[i]);
    fputs("  </testsuite>\n</testsuites>\n", out);
}
