/* reported.c - distinguish the values that MPI_File_get_info reported from user-set values. */
#include "adio/hints/reported.h"
#include "adio/base/hash.h"
#include "adio/hints/table.h"
#include <string.h>

enum { DIGEST_LENGTH = 6 };
_Static_assert(HINT_COUNT *DIGEST_LENGTH <= MIN_INFO_VALUE_LENGTH, "every hint needs a digest");

/* 30 bits of a hash. The pairs themselves would not fit in one info value. */
static void compute_digest(const char *key, const char *value, char digest[DIGEST_LENGTH])
{
    uint64_t hash = hash_bytes(hash_string(key), value, strlen(value));
    hash ^= hash >> 32;
    for (int i = 0; i < DIGEST_LENGTH; i++, hash >>= 5)
        digest[i] = "0123456789abcdefghijklmnopqrstuv"[hash & 31];
}

static void record_requested(struct hint_marks *marks, const char *key, const char *value)
{
    size_t used = strlen(marks->requested);
    if (used + strlen(key) + strlen(value) + 2 < sizeof marks->requested)
        (void)snprintf(marks->requested + used, sizeof marks->requested - used, "%s=%s;", key,
                       value);
}

void hints_mark_reported(struct hint_marks *marks, const struct hints *hints, const char *key,
                         const char *value)
{
    char buffer[HINT_FORMAT_SIZE];
    int hint = hint_find(key, strlen(key));
    if (hint < 0)
        return;
    if (hints->source[hint] == SOURCE_APPLICATION) {
        const char *requested = hint_get_text(hints, hint, hints->requested[hint], buffer);
        if (strcmp(requested, value) == 0)
            return;
        record_requested(marks, key, requested);
    }
    char *end = marks->reported + strlen(marks->reported);
    compute_digest(key, value, end);
    end[DIGEST_LENGTH] = '\0';
}

static bool was_reported(const struct hint_marks *marks, const char *key, const char *value)
{
    char digest[DIGEST_LENGTH];
    size_t length = strlen(marks->reported);
    compute_digest(key, value, digest);
    for (size_t offset = 0; offset + DIGEST_LENGTH <= length; offset += DIGEST_LENGTH)
        if (memcmp(marks->reported + offset, digest, DIGEST_LENGTH) == 0)
            return true;
    return false;
}

static void set_requested(struct hints *hints, const struct hint_marks *marks, const char *key)
{
    size_t key_length = strlen(key);
    for (const char *pair = marks->requested; *pair;) {
        size_t length = strcspn(pair, ";");
        if (strncmp(pair, key, key_length) == 0 && pair[key_length] == '=')
            hints_parse(hints, pair, length, SOURCE_APPLICATION);
        pair += length + (pair[length] == ';');
    }
}

void hints_set_from_info(struct hints *hints, const struct hint_marks *marks, const char *key,
                         const char *value)
{
    if (marks->reported[0] && was_reported(marks, key, value))
        set_requested(hints, marks, key);
    else
        hints_set(hints, key, value, SOURCE_APPLICATION);
}
