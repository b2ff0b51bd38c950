/* table.h - the table of hints and the syntax of values. Private to adio/hints and the manual. */
#ifndef ADIO_HINTS_TABLE_H
#define ADIO_HINTS_TABLE_H

#include "adio/hints/hints.h"

enum hint_type {
    HINT_TYPE_BYTES,
    HINT_TYPE_NUMBER,
    HINT_TYPE_OCTAL,
    HINT_TYPE_WORD,
    HINT_TYPE_NAME,     /* a word, or any other name as a hash; stored in hints.driver */
    HINT_TYPE_WORD_SET, /* the words' values are bits */
    HINT_TYPE_HOST_LIST /* stored in hints.config_list */
};

/* A list ends with a null word. A value's first word is the one reported; others are synonyms. */
struct hint_word {
    const char *word;
    int value;
};

struct hint_row {
    const char *key;
    size_t key_length;
    enum hint_type type;
    bool open_only;
    bool unset_by_default; /* `initial` means "no value", and is not reported */
    int64_t initial, min, max;
    const struct hint_word *words;
    const char *help;
};

/* A key that is reported but cannot be set. */
struct hint_key {
    const char *key, *help;
};

/* Another library's key for a hint. One key may map to several hints. */
struct hint_synonym {
    const char *key;
    enum hint hint;
};

enum hint_report {
    REPORTED_VERSION,
    REPORTED_IGNORED,
    REPORTED_FILENAME,
    REPORTED_FILESYSTEM,
    REPORTED_AGGREGATORS,
    REPORTED_VISIBILITY,
    REPORTED_MEMORY_KINDS,
    REPORTED_DIGESTS,
    REPORTED_REQUESTED,
    REPORTED_COUNT
};

extern const struct hint_row hint_rows[HINT_COUNT];
extern const struct hint_key hint_reported_keys[REPORTED_COUNT];
extern const struct hint_synonym hint_synonyms[]; /* ends with a null key */
extern const char *const hint_unused_keys[];      /* ends with NULL; "name*" matches a prefix */

/* Returns whether `text`, which must be trimmed, is a valid value for `row`. */
bool hint_value_parse(const struct hint_row *row, const char *text, size_t length, int64_t *value);

/* The text that parses to `value`, in `buffer` or in static storage. */
enum { HINT_FORMAT_SIZE = 128 };
const char *hint_value_format(const struct hint_row *row, int64_t value,
                              char buffer[HINT_FORMAT_SIZE]);

/* Returns the index of the row with the lowercase `key`, or -1. */
int hint_find(const char *key, size_t length);

/* Like hint_value_format, but also for the hints whose text is stored in `hints`. */
const char *hint_get_text(const struct hints *hints, int hint, int64_t value,
                          char buffer[HINT_FORMAT_SIZE]);

/* Appends `key` to hints->ignored, unless it is already listed. */
void hints_record_ignored(struct hints *hints, const char *key, size_t length);

/*
 * Reads a file of at most 1 MiB into *text, which has one spare byte and which the caller
 * frees in any case. Returns an errno value.
 */
int hints_read_file(const char *path, char **text, size_t *length);

/* The length of the whitespace, quotation mark or byte-order mark at `cursor`, or 0. */
size_t hints_get_blank_length(const char *cursor, const char *end);

/* These two ignore the locale, in which 'I' need not be the uppercase of 'i'. */
static inline char ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool ascii_matches(const char *text, size_t length, const char *word)
{
    for (size_t i = 0; i < length; i++)
        if (!word[i] || ascii_lower(text[i]) != ascii_lower(word[i]))
            return false;
    return !word[length];
}

static inline bool is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline void trim_blanks(const char **text, size_t *length)
{
    while (*length && is_blank((*text)[*length - 1]))
        --*length;
    for (; *length && is_blank(**text); --*length)
        ++*text;
}

#endif
