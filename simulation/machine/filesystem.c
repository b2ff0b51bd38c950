/*
 * filesystem.c - a coherent parallel filesystem, on a local file.
 *
 * Each call takes a round trip, and each rank has a fixed bandwidth. Without stripes the servers
 * are never a bottleneck. As Lustre, each target serves one request at a time, and a write waits
 * for a lock revocation if another node was the last to write to that target without
 * O_DIRECT, which leaves no lock.
 */
#include "adio/base/arithmetic.h"
#include "simulation/machine/machine.h"
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

enum {
    ROUND_TRIP_NS = 50000,
    BYTES_PER_NS = 2,
    REVOCATION_NS = 2 * ROUND_TRIP_NS,
    STRIPE_BYTES = 256 * 1024
};

#define LUSTRE_MAGIC 0x0BD00BD0U

static int direct_fd = -1;

static void wait_for_round_trip(void)
{
    sleep_until(get_time_ns() + ROUND_TRIP_NS);
    record_progress();
}

/* Returns the time at which the targets have finished. */
static int64_t reserve_targets(int64_t offset, int64_t end_offset, bool is_write, bool is_direct)
{
    int64_t now_ns = get_time_ns(), end_ns = now_ns;
    for (int64_t size; machine->stripe_count && offset < end_offset; offset += size) {
        struct target *target = &machine->targets[offset / STRIPE_BYTES % machine->stripe_count];
        bool revokes =
            is_write && target->writing_node >= 0 && target->writing_node != own_rank->node;
        size = min64(end_offset - offset, STRIPE_BYTES - offset % STRIPE_BYTES);
        own_rank->counts.revocations += revokes;
        if (is_write)
            target->writing_node = is_direct ? -1 : own_rank->node;
        target->busy_until_ns = max64(target->busy_until_ns, now_ns) + size / BYTES_PER_NS +
                                (revokes ? REVOCATION_NS : 0);
        end_ns = max64(end_ns, target->busy_until_ns);
    }
    return end_ns;
}

static void wait_for_transfer(int fd, int64_t offset, int64_t size, bool is_write)
{
    own_rank->counts.filesystem_calls++;
    sleep_until(max64(get_time_ns() + size / BYTES_PER_NS,
                      reserve_targets(offset, offset + size, is_write, fd == direct_fd)) +
                ROUND_TRIP_NS);
    record_progress();
}

WRAP(ssize_t, pwrite, int fd, const void *buffer, size_t size, off_t offset)
{
    wait_for_transfer(fd, offset, (int64_t)size, true);
    return __real_pwrite(fd, buffer, size, offset);
}

WRAP(ssize_t, pread, int fd, void *buffer, size_t size, off_t offset)
{
    wait_for_transfer(fd, offset, (int64_t)size, false);
    return __real_pread(fd, buffer, size, offset);
}

WRAP(int, open, const char *path, int flags, mode_t permissions)
{
    if (strstr(path, DATA_FILE_NAME) || strstr(path, "/fd/")) {
        own_rank->counts.opens++;
        wait_for_round_trip();
    }
    int fd = __real_open(path, flags & ~O_DIRECT, permissions);
    if ((flags & O_DIRECT) || fd == direct_fd)
        direct_fd = flags & O_DIRECT ? fd : -1;
    return fd;
}

WRAP(int, fcntl, int fd, int command, void *argument)
{
    if (command == F_OFD_SETLK) {
        own_rank->counts.lock_calls++;
        wait_for_round_trip();
    }
    return __real_fcntl(fd, command, argument);
}

WRAP(int, fsync, int fd)
{
    (void)fd;
    wait_for_round_trip();
    return 0;
}

WRAP(int, statfs, const char *path, struct statfs *result)
{
    int code = __real_statfs(path, result);
    result->f_type = machine->stripe_count ? LUSTRE_MAGIC : PANFS_MAGIC;
    return code;
}

/* Returns Lustre's struct lov_user_md_v1. Stripe k is on target k. */
WRAP(ssize_t, fgetxattr, int fd, const char *name, void *value, size_t capacity)
{
    struct layout {
        uint32_t magic, pattern, id[4], stripe_size;
        uint16_t stripe_count, generation;
        struct {
            uint32_t id[5], target;
        } objects[];
    } *layout = value;
    size_t size = sizeof *layout + (size_t)machine->stripe_count * sizeof *layout->objects;
    if (!machine->stripe_count || strcmp(name, "lustre.lov") != 0 || capacity < size)
        return __real_fgetxattr(fd, name, value, capacity);
    memset(layout, 0, size);
    *layout = (struct layout){0x0BD10BD0, 1, {0}, STRIPE_BYTES, (uint16_t)machine->stripe_count, 0};
    for (int index = 0; index < machine->stripe_count; index++)
        layout->objects[index].target = (uint32_t)index;
    return (ssize_t)size;
}

/* Lustre's lock-ahead is not modelled. */
WRAP(int, ioctl, int fd, unsigned long command, void *argument)
{
    if (!machine->stripe_count || command != _IOR('f', 250, uint32_t[8]))
        return __real_ioctl(fd, command, argument);
    return 0;
}
