/* value.c - parse and format a hint's value, independently of the locale. */
#include "adio/base/hash.h"
#include "adio/hints/table.h"
#include <string.h>

/* Parses one or more digits at *cursor, and advances *cursor past them. */
static bool parse_digits(const char **cursor, const char *end, int base, int64_t *value)
{
    const char *start = *cursor;
    for (*value = 0; *cursor < end && **cursor >= '0' && **cursor < '0' + base; ++*cursor)
        if (__builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, **cursor - '0', value))
            return false;
    return *cursor > start;
}

/* The bytes in a unit such as "M", "MB" or "MiB", which all mean a power of 1024; 0 if none. */
static int64_t parse_unit(const char *text, size_t length)
{
    static const char prefixes[] = {'k', 'm', 'g', 't'};
    trim_blanks(&text, &length);
    if (!length || ascii_matches(text, length, "b") || ascii_matches(text, length, "bytes"))
        return 1;
    const char *prefix = memchr(prefixes, ascii_lower(*text), sizeof prefixes);
    if (prefix && (length == 1 || ascii_matches(text + 1, length - 1, "b") ||
                   ascii_matches(text + 1, length - 1, "ib")))
        return (int64_t)1 << (10 * (prefix - prefixes + 1));
    return 0;
}

/*
 * A fraction needs a unit and must give whole bytes, as in 1.5M. Otherwise the dot in "4.096" could
 * be a thousands separator.
 */
static bool parse_bytes(const char *cursor, const char *end, int64_t *value)
{
    int64_t fraction = 0;
    int64_t denominator = 1;
    if (!parse_digits(&cursor, end, 10, value))
        return false;
    if (cursor < end && *cursor == '.') {
        const char *digit = ++cursor;
        if (!parse_digits(&cursor, end, 10, &fraction) || cursor - digit > 6)
            return false;
        for (; digit < cursor; digit++)
            denominator *= 10;
    }
    int64_t unit = parse_unit(cursor, (size_t)(end - cursor));
    if (!unit || (denominator > 1 && unit == 1) || fraction * unit % denominator)
        return false;
    return !__builtin_mul_overflow(*value, unit, value) &&
           !__builtin_add_overflow(*value, fraction * unit / denominator, value);
}

static bool parse_number(const struct hint_row *row, const char *cursor, const char *end,
                         int64_t *value)
{
    if (row->min < 0 && ascii_matches(cursor, (size_t)(end - cursor), "-1")) {
        *value = -1;
        return true;
    }
    if (cursor < end && *cursor == '+')
        cursor++;
    int base = row->type == HINT_TYPE_OCTAL ? 8 : 10;
    bool parsed = row->type == HINT_TYPE_BYTES
                      ? parse_bytes(cursor, end, value)
                      : parse_digits(&cursor, end, base, value) && cursor == end;
    return parsed && (*value == row->initial || (*value >= row->min && *value <= row->max));
}

static bool parse_word(const struct hint_word *words, const char *text, size_t length,
                       int64_t *value)
{
    for (; words->word; words++) {
        if (ascii_matches(text, length, words->word)) {
            *value = words->value;
            return true;
        }
    }
    return false;
}

static bool parse_word_set(const struct hint_word *words, const char *cursor, const char *end,
                           int64_t *value)
{
    for (*value = 0; cursor < end;) {
        const char *word = cursor;
        while (cursor < end && *cursor != ',' && !is_blank(*cursor))
            cursor++;
        int64_t bit = 0;
        if (cursor == word)
            cursor++;
        else if (!parse_word(words, word, (size_t)(cursor - word), &bit))
            return false;
        *value |= bit;
    }
    return *value != 0;
}

static bool parse_name(const char *text, size_t length, int64_t *value)
{
    for (size_t i = 0; i < length; i++) {
        char c = ascii_lower(text[i]);
        if ((c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '_' && c != '-')
            return false;
    }
    *value = (int64_t)(hash_bytes(HASH_START, text, length) >> 2) + INT32_MAX;
    return length > 0 && length < HINT_NAME_SIZE;
}

static bool is_host_list(const char *text, size_t length)
{
    char list[HINT_VALUE_SIZE];
    int item;
    if (length >= sizeof list)
        return false;
    memcpy(list, text, length);
    list[length] = '\0';
    return config_list_count_aggregators(list, "", 1, &item) >= 0;
}

bool hint_value_parse(const struct hint_row *row, const char *text, size_t length, int64_t *value)
{
    switch (row->type) {
    case HINT_TYPE_WORD:
        return parse_word(row->words, text, length, value);
    case HINT_TYPE_NAME:
        return parse_word(row->words, text, length, value) || parse_name(text, length, value);
    case HINT_TYPE_WORD_SET:
        return parse_word_set(row->words, text, text + length, value);
    case HINT_TYPE_HOST_LIST:
        *value = 0;
        return is_host_list(text, length);
    default:
        return parse_number(row, text, text + length, value);
    }
}

static const char *format_word(const struct hint_word *words, int64_t value)
{
    for (; words->word; words++)
        if (words->value == value)
            return words->word;
    return "";
}

static const char *format_word_set(const struct hint_word *words, int64_t value, char *buffer)
{
    int used = 0;
    buffer[0] = '\0';
    for (; words->word && used < HINT_FORMAT_SIZE; words++)
        if (value & words->value)
            used += snprintf(buffer + used, (size_t)(HINT_FORMAT_SIZE - used), "%s%s",
                             used ? "," : "", words->word);
    return buffer;
}

const char *hint_value_format(const struct hint_row *row, int64_t value,
                              char buffer[HINT_FORMAT_SIZE])
{
    switch (row->type) {
    case HINT_TYPE_WORD:
    case HINT_TYPE_NAME:
        return format_word(row->words, value);
    case HINT_TYPE_WORD_SET:
        return format_word_set(row->words, value, buffer);
    case HINT_TYPE_OCTAL:
        (void)snprintf(buffer, HINT_FORMAT_SIZE, "%04llo", (unsigned long long)value);
        return buffer;
    default:
        (void)snprintf(buffer, HINT_FORMAT_SIZE, "%lld", (long long)value);
        return buffer;
    }
}
