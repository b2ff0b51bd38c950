/* version.c - how long what a rank has read from a file stays valid. */
#include "adio/storage/version.h"
#include "adio/base/arithmetic.h"
#include "adio/base/clock.h"
#include "adio/base/poller.h"
#include "adio/drivers/client_cache.h"
#include "adio/storage/storage.h"
#include <inttypes.h>

enum {
    LEASE_NANOSECONDS = 10000000,
    /* A reader needs twice this age. The rest allows for write-behind and for clock skew. */
    MIN_LEASED_AGE_NANOSECONDS = CACHE_LIFETIME_MILLISECONDS / 2 * 1000000,
    RECENT_LEASE_NANOSECONDS = 50000000,
    RECENT_PERIOD_NANOSECONDS = CACHE_LIFETIME_MILLISECONDS * 1000000,
    SLOT_COUNT = 251
};

/* What the process's handles of a file share. Files may share a slot, which only costs refreshes.
 */
struct file_slot {
    _Atomic uint64_t change_count;
    atomic_int writer_count;
};

static struct file_slot slots[SLOT_COUNT];

static struct version_state *_Atomic readers; /* the registered ones */
static struct mutex readers_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);

/* The latest files that this process wrote and closed. */
static struct closed_file {
    uint64_t device, inode, write_epoch;
    int64_t close_time_ns;
} closed_files[SLOT_COUNT];
static struct mutex closed_files_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);

static struct file_slot *get_slot(const struct storage *storage)
{
    bool has_local_identity = storage->is_open; /* else another thread may be opening the file */
    return &slots[(has_local_identity ? storage->local_identity : storage->identity).inode %
                  SLOT_COUNT];
}

static uint64_t get_local_version(const struct storage *storage)
{
    return visibility_get_local_epoch() + get_slot(storage)->change_count;
}

bool version_has_lease(const struct storage *storage)
{
    const struct version_state *state = &storage->version;
    uint64_t end_ns = state->lease_end_ns;
    return end_ns && state->leased_local == get_local_version(storage) &&
           clock_nanoseconds() < end_ns;
}

uint64_t version_get(const struct storage *storage)
{
    uint64_t remote = visibility_get_remote_epoch(), local = get_local_version(storage);
    uint64_t leased_remote = storage->version.leased_remote;
    return local + (remote != leased_remote && version_has_lease(storage) ? leased_remote : remote);
}

void version_advance(const struct storage *storage)
{
    get_slot(storage)->change_count++;
}

/* Returns zeros unless this process has written and closed the file. */
static struct closed_file find_closed_file(const struct storage *storage)
{
    const struct identity *identity = &storage->local_identity;
    mutex_lock(&closed_files_mutex);
    struct closed_file file = closed_files[identity->inode % SLOT_COUNT];
    mutex_unlock(&closed_files_mutex);
    bool is_same = file.device == identity->device && file.inode == identity->inode;
    return is_same ? file : (struct closed_file){0};
}

void version_record_close(const struct storage *storage)
{
    const struct identity *identity = &storage->local_identity;
    struct closed_file file = {identity->device, identity->inode, storage->version.write_epoch,
                               (int64_t)clock_read(CLOCK_REALTIME)};
    mutex_lock(&closed_files_mutex);
    closed_files[identity->inode % SLOT_COUNT] = file;
    mutex_unlock(&closed_files_mutex);
}

struct refresh_start version_begin_refresh(struct storage *storage)
{
    storage->version.lease_end_ns = 0;
    struct refresh_start start = {{visibility_get_remote_epoch(), get_local_version(storage)}, 0};
    if (storage->cached && storage->access == O_RDONLY && !get_slot(storage)->writer_count)
        start.time_ns = clock_nanoseconds();
    struct closed_file file = find_closed_file(storage);
    storage->handle.seen.own_close_time =
        file.write_epoch == start.version.remote ? file.close_time_ns : 0;
    return start;
}

void version_end_refresh(struct storage *storage, const struct refresh_start *start)
{
    const struct adio_attributes *seen = &storage->handle.seen;
    if (!start->time_ns || !seen->refreshed || seen->changes ||
        (seen->recent && start->time_ns >= storage->version.recent_lease_limit_ns))
        return;
    storage->version.leased_remote = start->version.remote;
    storage->version.leased_local = start->version.local;
    storage->version.lease_end_ns =
        start->time_ns + (seen->recent ? RECENT_LEASE_NANOSECONDS : LEASE_NANOSECONDS);
}

/* A refresh that misses the writer_count has read the earlier change_count. */
void version_register_writer(struct storage *storage, uint64_t inode, bool is_known_to_all)
{
    struct file_slot *slot = storage->version.writer_slot = &slots[inode % SLOT_COUNT];
    storage->version.inode = inode;
    slot->writer_count++;
    slot->change_count++;
    storage->version.has_unknown_readers = !is_known_to_all;
    if (is_known_to_all || !storage->cached || storage->handle.modified)
        return;
    /* A recent change prevents new leases. Older ones may remain, unless this process made it. */
    int64_t close_time_ns = find_closed_file(storage).close_time_ns;
    if (!close_time_ns || close_time_ns < (int64_t)storage->identity.changed)
        storage->version.lease_deadline_ns = clock_nanoseconds() + LEASE_NANOSECONDS;
}

void version_record_write(struct storage *storage)
{
    if (!storage->cached)
        return;
    storage->version.write_epoch = visibility_get_remote_epoch();
    if (storage->version.has_unknown_readers)
        storage->version.write_time_ns = (int64_t)clock_read(CLOCK_REALTIME_COARSE);
}

void version_register_reader(struct storage *storage, uint64_t inode)
{
    struct version_state *state = &storage->version;
    state->inode = inode;
    state->recent_lease_limit_ns = clock_nanoseconds() + RECENT_PERIOD_NANOSECONDS;
    state->peers_lease_end_ns = UINT64_MAX;
    mutex_lock(&readers_mutex);
    state->next_reader = readers;
    readers = state;
    mutex_unlock(&readers_mutex);
}

/* Every rank has computed its limit by now. */
void version_confirm_reader(struct storage *storage)
{
    if (storage->version.peers_lease_end_ns)
        storage->version.peers_lease_end_ns =
            clock_nanoseconds() + RECENT_PERIOD_NANOSECONDS + RECENT_LEASE_NANOSECONDS;
}

static void sleep_until(uint64_t deadline_ns)
{
    for (struct poller poller = {.max_sleep_ns = NS_PER_MILLISECOND};
         clock_nanoseconds() < deadline_ns;)
        (void)poller_pause(&poller);
}

void version_wait_for_peers(const struct storage *storage)
{
    uint64_t end_ns = storage->version.peers_lease_end_ns;
    if (end_ns != UINT64_MAX)
        sleep_until(end_ns);
}

void version_unregister(struct storage *storage)
{
    struct version_state *state = &storage->version;
    if (state->writer_slot)
        state->writer_slot->writer_count--;
    if (!state->peers_lease_end_ns)
        return;
    mutex_lock(&readers_mutex);
    if (readers == state)
        readers = state->next_reader;
    for (struct version_state *reader = readers; reader; reader = reader->next_reader)
        if (reader->next_reader == state)
            reader->next_reader = state->next_reader;
    mutex_unlock(&readers_mutex);
}

bool version_has_other_writers(const struct storage *storage)
{
    return storage->version.writer_slot->writer_count > 1;
}

/* Does not wait for readers_mutex, which the caller's signal may have interrupted. */
static bool may_have_recent_leases(uint64_t inode, uint64_t now_ns)
{
    bool is_leased = false;
    if (!readers)
        return false;
    if (!mutex_try_lock(&readers_mutex))
        return true;
    for (const struct version_state *reader = readers; reader; reader = reader->next_reader)
        is_leased |= reader->inode == inode && now_ns < reader->peers_lease_end_ns;
    mutex_unlock(&readers_mutex);
    return is_leased;
}

void version_wait_for_leases(struct storage *storage)
{
    struct version_state *state = &storage->version;
    if (!storage->cached || !state->has_unknown_readers)
        return;
    int64_t write_time_ns = state->write_time_ns;
    int64_t age_ns = (int64_t)clock_read(CLOCK_REALTIME) -
                     max64(state->flushed_time_ns, (int64_t)storage->identity.changed);
    uint64_t now_ns = clock_nanoseconds();
    uint64_t deadline_ns = age_ns >= MIN_LEASED_AGE_NANOSECONDS ? now_ns + LEASE_NANOSECONDS
                                                                : state->lease_deadline_ns;
    if (may_have_recent_leases(state->inode, now_ns))
        deadline_ns = now_ns + RECENT_LEASE_NANOSECONDS;
    if (deadline_ns > now_ns)
        DEBUG_LOG(DEBUG_CACHE, "waits for read leases: file=%s age_ms=%" PRId64,
                  storage->user_filename, age_ns / (int64_t)NS_PER_MILLISECOND);
    sleep_until(deadline_ns);
    state->flushed_time_ns = write_time_ns;
}
