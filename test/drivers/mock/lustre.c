/* lustre.c - what Lustre's servers do with a layout, and with advice on locks. */
#include "test/drivers/mock/state.h"
#include <errno.h>
#include <string.h>

/* Zeros in a request take the filesystem's defaults. */
static void make_objects(struct state *state, const void *request)
{
    uint64_t pattern = get_field(request, 4, 4), unit = get_field(request, 24, 4);
    uint64_t count = get_field(request, 28, 2), first = get_field(request, 30, 2);
    uint64_t most = pattern == 0x201 && count != 0xffff ? MOST_OBJECTS : TARGETS;
    state->unit = unit ? (int64_t)unit : 1 << 20;
    state->count = count ? (int)(count < most ? count : most) : 1;
    state->layout_size = 32 + 24 * (size_t)state->count;
    memset(state->layout, 0, state->layout_size);
    put_field(state->layout, 0, 4, 0x0BD10BD0);
    put_field(state->layout, 4, 4, pattern ? pattern : 1);
    put_field(state->layout, 24, 4, (uint64_t)state->unit);
    put_field(state->layout, 28, 2, (uint64_t)state->count);
    put_field(state->layout, 30, 2, 77); /* by now a generation, and not the first target */
    for (size_t i = 0; i < (size_t)state->count; i++)
        put_field(state->layout, 32 + 24 * i + 20, 4,
                  ((first == 0xffff ? 1 : first) + i) % TARGETS);
}

static bool is_valid(struct mock mount, const void *request)
{
    if (get_field(request, 0, 4) != 0x0BD10BD0 && get_field(request, 0, 4) != 0x0BD30BD0)
        return false;
    uint64_t pattern = get_field(request, 4, 4), first = get_field(request, 30, 2);
    return (pattern <= 1 || (pattern == 0x201 && !mount.old)) &&
           get_field(request, 24, 4) % 65536 == 0 && (first < TARGETS || first == 0xffff);
}

/* The request is overwritten with the new layout. */
int lustre_set_layout(struct mock mount, int fd, void *bytes)
{
    struct state *state = state_acquire(fd);
    int error = mount.refusing ? EPERM : is_valid(mount, bytes) ? 0 : EINVAL;
    state_log(state, "setstripe", bytes, get_field(bytes, 0, 4) == 0x0BD30BD0 ? 48 : 32);
    if (!error && state->layout_size)
        error = EEXIST;
    if (!error) {
        make_objects(state, bytes);
        memcpy(bytes, state->layout, state->layout_size);
    }
    state_release(state);
    return error;
}

/* The lock model uses the last component for the whole file. */
static void copy_composite(struct state *state, const unsigned char *layout, size_t size)
{
    const unsigned char *first_entry = layout + 32;
    const unsigned char *last_entry = first_entry + 48 * (get_field(layout, 14, 2) - 1);
    make_objects(state, layout + get_field(last_entry, 24, 4));
    if (get_field(layout, get_field(first_entry, 24, 4) + 4, 4) == 0x100)
        state->mdt_bytes = (int64_t)get_field(first_entry, 16, 8);
    state->layout_size = size;
    memcpy(state->layout, layout, size);
}

void lustre_apply_default_layout(int fd, int directory)
{
    unsigned char request[512] = {[30] = 0xff, 0xff};
    struct state *state = state_acquire(directory);
    size_t size = state->layout_size <= sizeof request ? state->layout_size : 0;
    memcpy(request, state->layout, size);
    state_release(state);
    state = state_acquire(fd);
    if (!state->layout_size && get_field(request, 0, 4) == 0x0BD60BD0)
        copy_composite(state, request, size);
    else if (!state->layout_size)
        make_objects(state, request);
    state_release(state);
}

static int apply_advice(struct mock mount, struct state *state, const unsigned char *item,
                        bool *no_expand)
{
    uint64_t mode = get_field(item, 2, 2), first = get_field(item, 8, 8);
    uint64_t last = get_field(item, 16, 8);
    if (get_field(item, 0, 2) == 3) {
        *no_expand = !(get_field(item, 4, 4) & 2);
        return 0;
    }
    if (get_field(item, 0, 2) != 4 || mode < 1 || mode > 2 || last <= first)
        return EINVAL;
    if (mount.old_servers || (int64_t)first < state->mdt_bytes)
        return 0; /* the rejection goes into the item's result, which no driver reads */
    locks_acquire(state, LUSTRE, (int64_t)first, (int64_t)(last - first + 1), mode == 2,
                  get_field(item, 4, 4) & 1 ? LOCK_IF_FREE : LOCK_EXACT);
    return 0;
}

int lustre_advise(struct mock mount, int fd, const void *bytes, bool *no_expand)
{
    size_t count = get_field(bytes, 4, 4);
    if (get_field(bytes, 0, 4) != 0x1ADF1CE0 || count < 1 || count >= 1024)
        return EINVAL;
    struct state *state = state_acquire(fd);
    int error = mount.old ? EOPNOTSUPP : 0;
    state_log(state, "ladvise", bytes, 32 + 32 * count);
    for (size_t i = 0; i < count && !error; i++)
        error = apply_advice(mount, state, (const unsigned char *)bytes + 32 + 32 * i, no_expand);
    state_release(state);
    return error;
}
