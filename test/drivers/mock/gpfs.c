/* gpfs.c - the mock's libgpfs.so. */
#include "test/drivers/mock/state.h"
#include <errno.h>

int gpfs_fcntl(int fd, void *hints);

static bool apply_hint(struct state *state, const char *hint)
{
    uint64_t length = get_field(hint, 0, 4), type = get_field(hint, 4, 4);
    int64_t start = (int64_t)get_field(hint, 8, 8), size = (int64_t)get_field(hint, 16, 8);
    struct extent_lock range = {get_node_index(), 0, false, start / GPFS_BLOCK * GPFS_BLOCK,
                                INT64_MAX};
    if (size)
        range.end = (start + size + GPFS_BLOCK - 1) / GPFS_BLOCK * GPFS_BLOCK;
    if (type == 1001 && length == 32) {
        range.writing = get_field(hint, 24, 4);
        state->declared[range.node] = range;
        return true;
    }
    if (type != 1002 || length != 24)
        return false;
    struct extent_lock *declared = &state->declared[range.node];
    if (declared->start >= range.start && declared->end <= range.end)
        *declared = (struct extent_lock){0};
    for (int i = state->lock_count - 1; i >= 0; i--) {
        const struct extent_lock *held = &state->locks[i];
        if (held->node == range.node && held->start >= range.start && held->end <= range.end)
            state->locks[i] = state->locks[--state->lock_count];
    }
    return true;
}

int gpfs_fcntl(int fd, void *hints)
{
    struct mock mount = find_mock(fd);
    size_t length = get_field(hints, 0, 4);
    bool valid = mount.kind == GPFS && get_field(hints, 4, 4) == 1 && length >= 16;
    if (valid) {
        struct state *state = state_acquire(fd);
        state_log(state, "gpfs_fcntl", hints, length);
        valid = !mount.refusing;
        for (size_t at = 16; valid && at < length; at += get_field(hints, at, 4))
            valid = apply_hint(state, (const char *)hints + at);
        state_release(state);
    }
    errno = valid ? errno : EINVAL;
    return valid ? 0 : -1;
}
