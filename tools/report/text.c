/* text.c - format numbers and names for display. */
#include "tools/report/text.h"
#include "tools/report/arena.h"
#include <stdbool.h>
#include <string.h>
#include <time.h>

const char *format_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < LENGTH(units); unit++)
        bytes /= 1024;
    return arena_printf("%.*f %s", unit ? 1 : 0, bytes, units[unit]);
}

const char *format_seconds(double seconds)
{
    bool is_short = seconds < 0.9995;
    double value = is_short ? seconds * 1e3 : seconds;
    int decimals = value == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return arena_printf("%.*f %s", decimals, value, is_short ? "ms" : "s");
}

const char *format_number(double number)
{
    const char *digits = arena_printf("%.0f", number);
    size_t remaining_digits = strlen(digits);
    char *grouped = arena_alloc(2 * remaining_digits + 1, 1);
    for (char *output = grouped; remaining_digits--;) {
        *output++ = *digits++;
        if (remaining_digits && remaining_digits % 3 == 0)
            *output++ = ',';
    }
    return grouped;
}

const char *format_count(double count, const char *noun)
{
    const char *number = format_number(count);
    return arena_printf("%s %s%s", number, noun, strcmp(number, "1") ? "s" : "");
}

const char *format_percent(double part, double whole)
{
    double percent = whole > 0 ? 100 * part / whole : 0;
    return percent > 0 && percent < 1 ? "<1%" : arena_printf("%.0f%%", percent);
}

const char *format_date(double unix_seconds)
{
    char text[64];
    time_t timestamp = (time_t)unix_seconds;
    struct tm local;
    bool is_valid =
        localtime_r(&timestamp, &local) && strftime(text, sizeof text, "%F %T %Z", &local);
    return is_valid ? arena_strdup(text) : "an unknown time";
}

const char *escape_controls(const char *text)
{
    char *escaped = arena_alloc(4 * strlen(text) + 1, 1), *output = escaped;
    for (const unsigned char *cursor = (const unsigned char *)text; *cursor; cursor++) {
        bool is_c1 = cursor[0] == 0xc2 && cursor[1] >= 0x80 && cursor[1] < 0xa0;
        cursor += is_c1;
        if (is_c1 || *cursor < ' ' || *cursor == 0x7f)
            output += sprintf(output, "\\x%02x", *cursor);
        else
            *output++ = (char)*cursor;
    }
    return escaped;
}

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

static const char *skip_characters(const char *text, size_t count)
{
    while (*text && count)
        count -= starts_character(*++text);
    return text;
}

const char *abbreviate(const char *text, size_t width)
{
    size_t length = 0, head = (width - 3) / 3, tail = width - 3 - head;
    text = escape_controls(text);
    for (const char *cursor = text; *cursor; cursor++)
        length += starts_character(*cursor);
    if (length <= width)
        return text;
    return arena_printf("%.*s...%s", (int)(skip_characters(text, head) - text), text,
                        skip_characters(text, length - tail));
}

void print_html(FILE *out, const char *text)
{
    for (; *text; text++)
        if (strchr("&<>\"'", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
}
