/*
 * config_list.c - ROMIO's cb_config_list: host[:count] items, separated by commas.
 *
 * A list may end in a comma or colon, so that it stays valid if MPI_Info truncates it.
 */
#include "adio/hints/table.h"
#include <limits.h>

struct item {
    const char *host;
    size_t host_length;
    int count;
};

static const char *skip_blanks(const char *cursor)
{
    while (is_blank(*cursor))
        cursor++;
    return cursor;
}

static bool is_host_character(char c)
{
    return c > ' ' && c <= '~' && c != ',' && c != ':' && c != '*';
}

static const char *parse_count(const char *cursor, int *count)
{
    if (*cursor == '*') {
        *count = INT_MAX;
        return cursor + 1;
    }
    if (*cursor >= '0' && *cursor <= '9')
        *count = 0;
    for (; *cursor >= '0' && *cursor <= '9'; cursor++)
        *count = *count >= INT_MAX / 10 ? INT_MAX : *count * 10 + (*cursor - '0');
    return cursor;
}

/* Returns where the next item begins, or NULL if this one is malformed. */
static const char *parse_item(const char *cursor, struct item *item)
{
    *item = (struct item){.host = cursor, .count = 1};
    if (*cursor == '*')
        cursor++;
    else
        while (is_host_character(*cursor))
            cursor++;
    item->host_length = (size_t)(cursor - item->host);
    cursor = skip_blanks(cursor);
    if (*cursor == ':')
        cursor = skip_blanks(parse_count(skip_blanks(cursor + 1), &item->count));
    if (!item->host_length || (*cursor && *cursor != ','))
        return NULL;
    return skip_blanks(cursor + (*cursor == ','));
}

int config_list_count_aggregators(const char *list, const char *host, int ranks, int *item)
{
    const char *cursor = skip_blanks(list);
    int count = 0;
    int index = 0;
    *item = -1;
    do {
        struct item next;
        cursor = parse_item(cursor, &next);
        if (!cursor)
            return -1;
        if (*item < 0 && (*next.host == '*' || ascii_matches(next.host, next.host_length, host))) {
            *item = index;
            count = next.count < ranks ? next.count : ranks;
        }
        index++;
    } while (*cursor);
    return count;
}
