/* writers.c - the process's list of files that are open for writing. */
#include "adio/lock/writers.h"
#include "adio/base/mutex.h"
#include "adio/base/poller.h"
#include <stdlib.h>

static struct mutex writers_list_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
static struct writers *writers_list;

/* The device is not compared: two mounts of one filesystem have different ones. */
static struct writers **find_link(uint64_t inode)
{
    struct writers **link = &writers_list;
    while (*link && (*link)->inode != inode)
        link = &(*link)->next;
    return link;
}

struct writers *writers_attach(uint64_t inode)
{
    mutex_lock(&writers_list_mutex);
    struct writers **link = find_link(inode);
    if (!*link && (*link = calloc(1, sizeof **link)))
        (*link)->inode = inode;
    struct writers *writers = *link;
    if (writers)
        writers->handle_count++;
    mutex_unlock(&writers_list_mutex);
    struct poller poller = {.max_sleep_ns = NS_PER_MILLISECOND};
    while (writers && writers->write_count == WRITERS_IN_RMW)
        poller_pause(&poller);
    return writers;
}

void writers_detach(struct writers *writers)
{
    if (!writers)
        return;
    mutex_lock(&writers_list_mutex);
    if (--writers->handle_count == 0) {
        *find_link(writers->inode) = writers->next;
        free(writers);
    }
    mutex_unlock(&writers_list_mutex);
}

/* Either this sees the handle_count of a concurrent writers_attach, or that sees write_count. */
bool writers_begin_rmw(struct writers *writers, int entered_count)
{
    int expected = entered_count;
    if (!atomic_compare_exchange_strong(&writers->write_count, &expected, WRITERS_IN_RMW))
        return false;
    bool is_exclusive = !writers_have_other_handles(writers);
    if (!is_exclusive)
        writers_end_rmw(writers, entered_count);
    return is_exclusive;
}

void writers_end_rmw(struct writers *writers, int entered_count)
{
    ASSERT(writers->write_count == WRITERS_IN_RMW);
    writers->write_count = entered_count;
}
