/*
 * locks.c - a model of the lock manager.
 *
 * An access is rounded to pages and mapped to the stripes' objects. A node that lacks the lock
 * revokes those of other nodes that conflict, and its own is then widened up to its neighbours.
 * GPFS is one object locked in whole blocks, where an access range bounds the widening.
 */
#include "test/drivers/mock/state.h"

static bool conflicts(const struct extent_lock *held, const struct extent_lock *requested)
{
    return held->object == requested->object && held->node != requested->node &&
           (held->writing || requested->writing);
}

static bool overlaps(const struct extent_lock *a, const struct extent_lock *b)
{
    return a->start < b->end && b->start < a->end;
}

static bool covers(const struct extent_lock *held, const struct extent_lock *requested)
{
    return held->object == requested->object && held->node == requested->node &&
           held->writing >= requested->writing && held->start <= requested->start &&
           requested->end <= held->end;
}

static void expand_lock(const struct state *state, struct extent_lock *lock)
{
    const struct extent_lock *declared = &state->declared[lock->node];
    int64_t start = covers(declared, lock) ? declared->start : 0;
    int64_t end = covers(declared, lock) ? declared->end : INT64_MAX;
    for (const struct extent_lock *held = state->locks; held < state->locks + state->lock_count;
         held++) {
        if (conflicts(held, lock) && held->end <= lock->start && held->end > start)
            start = held->end;
        if (conflicts(held, lock) && held->start >= lock->end && held->start < end)
            end = held->start;
    }
    lock->start = start;
    lock->end = end;
}

/* For O_DIRECT the server takes a lock for the request alone, which also revokes the node's own. */
static void revoke_all(struct state *state, const struct extent_lock *lock)
{
    for (int i = state->lock_count - 1; i >= 0; i--) {
        const struct extent_lock *held = &state->locks[i];
        if (held->object == lock->object && (held->writing || lock->writing) &&
            overlaps(held, lock)) {
            state->locks[i] = state->locks[--state->lock_count];
            state->revocations++;
        }
    }
}

static void grant_lock(struct state *state, struct extent_lock lock, enum lock_manner manner)
{
    for (int i = 0; i < state->lock_count; i++) {
        const struct extent_lock *held = &state->locks[i];
        if (covers(held, &lock) ||
            (manner == LOCK_IF_FREE && conflicts(held, &lock) && overlaps(held, &lock)))
            return;
    }
    for (int i = state->lock_count - 1; i >= 0; i--) {
        if (conflicts(&state->locks[i], &lock) && overlaps(&state->locks[i], &lock)) {
            state->locks[i] = state->locks[--state->lock_count];
            state->revocations++;
        }
    }
    if (manner == LOCK_WIDENED)
        expand_lock(state, &lock);
    if (state->lock_count == sizeof state->locks / sizeof *state->locks)
        state->lock_count = 0; /* as when the clients give up their unused locks */
    state->locks[state->lock_count++] = lock;
    state->locks_ahead += manner != LOCK_WIDENED;
}

void locks_acquire(struct state *state, enum kind kind, int64_t offset, int64_t size, bool writing,
                   enum lock_manner manner)
{
    const int64_t grain = kind == GPFS ? GPFS_BLOCK : 4096, largest = INT64_MAX / 2;
    const int64_t unit = kind == GPFS ? largest / grain * grain : state->unit;
    const int64_t count = kind == GPFS ? 1 : state->count;
    if (!unit || size <= 0 || offset < 0 || offset > largest || size > largest - offset)
        return;
    int64_t end = (offset + size + grain - 1) / grain * grain;
    for (int64_t at = offset / grain * grain, length; at < end; at += length) {
        int64_t stripe = at / unit, start = stripe / count * unit + at % unit;
        length = end - at < unit - at % unit ? end - at : unit - at % unit;
        struct extent_lock lock = {get_node_index(), (int)(stripe % count), writing, start,
                                   start + length};
        if (manner == LOCK_ON_SERVER)
            revoke_all(state, &lock);
        else
            grant_lock(state, lock, manner);
        if (writing && manner != LOCK_IF_FREE)
            state->writers[lock.object] |= (uint64_t)1 << lock.node;
    }
}
