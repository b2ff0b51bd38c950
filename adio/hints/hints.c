/* hints.c - a file's hints: setting, reconciling and reporting them. */
#include "adio/base/arithmetic.h"
#include "adio/base/text.h"
#include "adio/hints/table.h"
#include "brio.h"
#include <string.h>

enum { MAX_KEY_LENGTH = 64 };

void hints_init(struct hints *hints)
{
    for (int hint = 0; hint < HINT_COUNT; hint++)
        hints->value[hint] = hint_rows[hint].initial;
    memset(hints->source, SOURCE_DEFAULT, sizeof hints->source);
    hints->config_list[0] = hints->driver[0] = '\0';
    hints->ignored[0] = '\0';
}

bool hints_has_any(const struct hints *hints)
{
    static const uint8_t all_default[HINT_COUNT];
    return hints->ignored[0] || memcmp(hints->source, all_default, sizeof all_default) != 0;
}

const char *hints_get_source_name(enum hint_source source)
{
    static const char *const names[] = {[SOURCE_DEFAULT] = "default",
                                        [SOURCE_FILE] = "hints file",
                                        [SOURCE_APPLICATION] = "program",
                                        [SOURCE_ENVIRONMENT] = "environment"};
    return names[source];
}

void hints_record_ignored(struct hints *hints, const char *key, size_t length)
{
    static const char ellipsis[] = "...";
    char name[MAX_KEY_LENGTH];
    if (length > sizeof name)
        length = sizeof name;
    for (size_t i = 0; i < length; i++)
        name[i] = (char)(key[i] > ' ' && key[i] <= '~' && key[i] != ',' ? key[i] : '?');
    if (!length || is_listed(hints->ignored, name, length) ||
        is_listed(hints->ignored, ellipsis, strlen(ellipsis)))
        return;

    size_t used = strlen(hints->ignored);
    if (used)
        hints->ignored[used++] = ',';
    bool fits = used + length + sizeof ellipsis <= MIN_INFO_VALUE_LENGTH;
    (void)snprintf(hints->ignored + used, sizeof hints->ignored - used, "%.*s",
                   (int)(fits ? length : strlen(ellipsis)), fits ? name : ellipsis);
}

void hints_mark_unapplied(struct hints *hints, enum hint hint)
{
    hints_record_ignored(hints, hint_rows[hint].key, hint_rows[hint].key_length);
}

static void mark_all_ignored(struct hints *hints, const char *list)
{
    while (*list) {
        size_t item = strcspn(list, ",");
        hints_record_ignored(hints, list, item);
        list += item + (list[item] == ',');
    }
}

static void restore_default(struct hints *hints, int hint)
{
    hints->value[hint] = hint_rows[hint].initial;
    hints->source[hint] = SOURCE_DEFAULT;
    if (hint == HINT_CB_CONFIG_LIST)
        hints->config_list[0] = '\0';
    if (hint == HINT_DRIVER)
        hints->driver[0] = '\0';
}

void hints_ignore(struct hints *hints, enum hint hint)
{
    hints_mark_unapplied(hints, hint);
    restore_default(hints, (int)hint);
}

void hints_record_driver(struct hints *hints, const char *name)
{
    (void)hint_value_parse(&hint_rows[HINT_DRIVER], name, strlen(name), &hints->value[HINT_DRIVER]);
}

int hint_find(const char *key, size_t length)
{
    for (int hint = 0; hint < HINT_COUNT; hint++)
        if (hint_rows[hint].key_length == length && memcmp(hint_rows[hint].key, key, length) == 0)
            return hint;
    return -1;
}

static bool is_reported_only(const char *key)
{
    for (int i = 0; i < REPORTED_COUNT; i++)
        if (strcmp(hint_reported_keys[i].key, key) == 0)
            return true;
    return false;
}

static bool is_unused(const char *key)
{
    for (const char *const *unused = hint_unused_keys; *unused; unused++) {
        size_t prefix_length = strcspn(*unused, "*");
        if (strncmp(*unused, key, prefix_length) == 0 &&
            ((*unused)[prefix_length] || !key[prefix_length]))
            return true;
    }
    return false;
}

/* Stores a built-in driver by its canonical name, and any other name verbatim. */
static void set_driver(struct hints *hints, const char *text, size_t length)
{
    char buffer[HINT_FORMAT_SIZE];
    int64_t value = hints->value[HINT_DRIVER];
    const char *word = hint_value_format(&hint_rows[HINT_DRIVER], value, buffer);
    if (*word) {
        text = word;
        length = value ? strlen(word) : 0;
    }
    (void)snprintf(hints->driver, sizeof hints->driver, "%.*s", (int)length, text);
}

static void set_row(struct hints *hints, int hint, const char *text, enum hint_source source)
{
    size_t length = strlen(text);
    int64_t value;
    trim_blanks(&text, &length);
    if (!hint_value_parse(&hint_rows[hint], text, length, &value)) {
        hints_mark_unapplied(hints, (enum hint)hint);
        return;
    }
    if (source < hints->source[hint] || (source == SOURCE_FILE && source == hints->source[hint]))
        return;
    hints->value[hint] = hints->requested[hint] = value;
    hints->source[hint] = (uint8_t)source;
    if (hint == HINT_CB_CONFIG_LIST) {
        memcpy(hints->config_list, text, length);
        hints->config_list[length] = '\0';
    }
    if (hint == HINT_DRIVER)
        set_driver(hints, text, length);
}

static bool set_by_synonym(struct hints *hints, const char *key, const char *value,
                           enum hint_source source)
{
    bool found = false;
    for (const struct hint_synonym *synonym = hint_synonyms; synonym->key; synonym++) {
        if (strcmp(synonym->key, key) == 0) {
            set_row(hints, (int)synonym->hint, value, source);
            found = true;
        }
    }
    return found;
}

void hints_set(struct hints *hints, const char *key, const char *value, enum hint_source source)
{
    char lower[MAX_KEY_LENGTH + 1];
    size_t length = strlen(key);
    trim_blanks(&key, &length);
    if (length > MAX_KEY_LENGTH)
        length = MAX_KEY_LENGTH;
    for (size_t i = 0; i < length; i++)
        lower[i] = ascii_lower(key[i]);
    lower[length] = '\0';

    int hint = hint_find(lower, length);
    if (hint >= 0)
        set_row(hints, hint, value, source);
    else if (!set_by_synonym(hints, lower, value, source) && !is_reported_only(lower) &&
             (source != SOURCE_APPLICATION || is_unused(lower)))
        hints_record_ignored(hints, lower, length);
}

static void copy_hint(struct hints *hints, const struct hints *from, int hint)
{
    hints->value[hint] = hints->requested[hint] = from->value[hint];
    hints->source[hint] = from->source[hint];
    if (hint == HINT_CB_CONFIG_LIST)
        memcpy(hints->config_list, from->config_list, strlen(from->config_list) + 1);
    if (hint == HINT_DRIVER)
        memcpy(hints->driver, from->driver, sizeof hints->driver);
}

void hints_merge(struct hints *lower, const struct hints *higher)
{
    for (int hint = 0; hint < HINT_COUNT; hint++)
        if (higher->source[hint] > lower->source[hint])
            copy_hint(lower, higher, hint);
    mark_all_ignored(lower, higher->ignored);
}

static void enlarge_default(struct hints *hints, enum hint buffer_size)
{
    if (hints->source[buffer_size] == SOURCE_DEFAULT)
        hints->value[buffer_size] = 4 * (int64_t)MIB;
}

void hints_adjust_buffer_sizes(struct hints *hints, bool local_filesystem,
                               int64_t rank_memory_bytes)
{
    enum { MEMORY_DIVISOR = 16 };
    static const enum hint buffer_sizes[] = {HINT_CB_BUFFER_SIZE, HINT_IND_RD_BUFFER_SIZE,
                                             HINT_IND_WR_BUFFER_SIZE, HINT_WRITE_BEHIND_SIZE};
    if (!local_filesystem || hints->value[HINT_DIRECT_READ])
        enlarge_default(hints, HINT_IND_RD_BUFFER_SIZE);
    if (!local_filesystem || hints->value[HINT_DIRECT_WRITE])
        enlarge_default(hints, HINT_IND_WR_BUFFER_SIZE);
    for (size_t i = 0; i < sizeof buffer_sizes / sizeof *buffer_sizes; i++) {
        int64_t *size = &hints->value[buffer_sizes[i]];
        while (hints->source[buffer_sizes[i]] == SOURCE_DEFAULT && *size >= 2 * (int64_t)MIB &&
               *size > rank_memory_bytes / MEMORY_DIVISOR)
            *size /= 2;
    }
}

/*
 * Applications pass back the result of MPI_File_get_info, perhaps truncated by the MPI library, or
 * the info of the open. Neither requests a change.
 */
static bool is_unchanged(const struct hints *hints, const struct hints *changes, int hint)
{
    if (hint == HINT_CB_CONFIG_LIST) {
        size_t length = strlen(changes->config_list);
        return strncmp(hints->config_list, changes->config_list, length) == 0 &&
               (!hints->config_list[length] || length >= MIN_INFO_VALUE_LENGTH);
    }
    return changes->value[hint] == hints->value[hint] ||
           (hints->source[hint] != SOURCE_DEFAULT &&
            changes->value[hint] == hints->requested[hint]);
}

void hints_drop_repeats(struct hints *changes, const struct hints *in_use)
{
    for (int hint = 0; hint < HINT_COUNT; hint++)
        if (changes->source[hint] != SOURCE_DEFAULT && is_unchanged(in_use, changes, hint))
            restore_default(changes, hint);
}

void hints_update(struct hints *hints, const struct hints *changes)
{
    for (int hint = 0; hint < HINT_COUNT; hint++) {
        if (changes->source[hint] == SOURCE_DEFAULT ||
            changes->source[hint] < hints->source[hint] || is_unchanged(hints, changes, hint))
            continue;
        if (hint_rows[hint].open_only)
            hints_mark_unapplied(hints, (enum hint)hint);
        else
            copy_hint(hints, changes, hint);
    }
    mark_all_ignored(hints, changes->ignored);
}

const char *hint_get_text(const struct hints *hints, int hint, int64_t value,
                          char buffer[HINT_FORMAT_SIZE])
{
    if (hint == HINT_CB_CONFIG_LIST)
        return hints->config_list;
    if (hint == HINT_DRIVER && hints->driver[0])
        return hints->driver;
    return hint_value_format(&hint_rows[hint], value, buffer);
}

static const char *get_setting_text(const struct hints *hints,
                                    const struct effective_hints *effective, int hint,
                                    char buffer[HINT_FORMAT_SIZE])
{
    const struct hint_row *row = &hint_rows[hint];
    if (hint == HINT_DRIVER && effective->driver)
        return effective->driver;
    if (row->unset_by_default && row->type != HINT_TYPE_HOST_LIST &&
        hints->value[hint] == row->initial)
        return "";
    return hint_get_text(hints, hint, hints->value[hint], buffer);
}

/* ROMIO's form: each rank followed by a space. */
static const char *format_aggregators(const struct effective_hints *effective,
                                      char buffer[HINT_VALUE_SIZE])
{
    int used = 0;
    for (int i = 0; i < effective->aggregator_count; i++) {
        int length = snprintf(buffer + used, (size_t)(HINT_VALUE_SIZE - used), "%d ",
                              effective->aggregators[i]);
        if (used + length >= HINT_VALUE_SIZE - 1)
            break;
        used += length;
    }
    buffer[used] = '\0';
    return buffer;
}

void hints_visit(const struct hints *hints, const struct effective_hints *effective,
                 hint_visitor *visit, void *state)
{
    char buffer[HINT_VALUE_SIZE];
    for (int hint = 0; hint < HINT_COUNT; hint++) {
        const char *text = get_setting_text(hints, effective, hint, buffer);
        if (*text)
            visit(state, hint_rows[hint].key, text, (enum hint_source)hints->source[hint]);
    }

    const char *reported[REPORTED_COUNT] = {
        [REPORTED_VERSION] = BRIO_VERSION,
        [REPORTED_IGNORED] = hints->ignored,
        [REPORTED_FILENAME] = effective->filename,
        [REPORTED_FILESYSTEM] = effective->filesystem_type,
        [REPORTED_AGGREGATORS] = format_aggregators(effective, buffer),
        [REPORTED_VISIBILITY] = effective->visibility_immediate ? "true" : "false"};
    for (int i = 0; i < REPORTED_COUNT; i++)
        if (reported[i] && *reported[i])
            visit(state, hint_reported_keys[i].key, reported[i], SOURCE_DEFAULT);
}
