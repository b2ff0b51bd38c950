/* text.h - tests on strings. */
#ifndef ADIO_TEXT_H
#define ADIO_TEXT_H

#include <stdbool.h>
#include <string.h>

static inline bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether the `length` bytes of `name` are an item of the comma-separated `list`. */
static inline bool is_listed(const char *list, const char *name, size_t length)
{
    while (*list) {
        size_t item = strcspn(list, ",");
        if (item == length && memcmp(list, name, length) == 0)
            return true;
        list += item + (list[item] == ',');
    }
    return false;
}

#endif
