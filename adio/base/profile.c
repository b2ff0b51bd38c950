/* profile.c - histograms of one rank's access times and file offsets, in constant memory. */
#include "adio/base/profile.h"

const char *const operation_names[OPERATIONS] = {
    [OPERATION_OPEN] = "open",         [OPERATION_CLOSE] = "close",
    [OPERATION_SYNC] = "sync",         [OPERATION_RESIZE] = "set_size",
    [OPERATION_GET_SIZE] = "get_size", [OPERATION_SET_VIEW] = "set_view"};
const char *const activity_names[ACTIVITIES] = {"read", "write", "other"};
const char *const kind_names[BRIO_KINDS] = {"independent", "collective"};
const char *const feature_names[FEATURES] = {[FEATURE_ATOMIC] = "atomic",
                                             [FEATURE_CONVERSION] = "conversion",
                                             [FEATURE_SHARED_POINTER] = "shared_pointer",
                                             [FEATURE_UNIQUE_OPEN] = "unique_open",
                                             [FEATURE_LOCAL_FILESYSTEM] = "local_filesystem",
                                             [FEATURE_LEFT_OPEN] = "left_open"};

enum { LARGE_CALL_BYTES = 64 << 10 };

static void double_bin_width(uint64_t *bins, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t amount = relaxed_load(&bins[i]);
        relaxed_store(&bins[i], 0);
        lossy_add(&bins[i / 2], amount);
    }
}

void profile_widen(struct profile *profile, uint64_t time_shift, uint64_t offset_shift)
{
    for (uint64_t shift = relaxed_load(&profile->time_shift); shift < time_shift; shift++) {
        relaxed_store(&profile->time_shift, shift + 1);
        for (int activity = 0; activity < ACTIVITIES; activity++)
            double_bin_width(profile->nanoseconds[activity], TIME_BINS);
    }
    for (uint64_t shift = relaxed_load(&profile->offset_shift); shift < offset_shift; shift++) {
        relaxed_store(&profile->offset_shift, shift + 1);
        for (int direction = 0; direction < BRIO_DIRECTIONS; direction++)
            double_bin_width(profile->bytes[direction], OFFSET_BINS);
    }
}

static uint64_t get_required_shift(uint64_t end, uint64_t shift, size_t bins)
{
    while ((end - 1) >> shift >= bins)
        shift++;
    return shift;
}

/* Distributes `amount` evenly over [from, to), which must be within the bins at `shift`. */
static void add_range(uint64_t *bins, uint64_t shift, uint64_t from, uint64_t to, uint64_t amount)
{
    double density = (double)amount / (double)(to - from);
    uint64_t bin = from >> shift;
    for (; bin < (to - 1) >> shift; from = ++bin << shift) {
        uint64_t part = (uint64_t)(density * (double)(((bin + 1) << shift) - from));
        part = part < amount ? part : amount;
        lossy_add(&bins[bin], part);
        amount -= part;
    }
    lossy_add(&bins[bin], amount);
}

void profile_add_time(struct profile *profile, enum activity activity, uint64_t from, uint64_t to)
{
    /* The coarse clock lags, so `from` may precede the open. */
    uint64_t length = to - from, start = from > profile->opened ? from - profile->opened : 0;
    if (!length)
        return;
    uint64_t shift =
        get_required_shift(start + length, relaxed_load(&profile->time_shift), TIME_BINS);
    profile_widen(profile, shift, 0);
    add_range(profile->nanoseconds[activity], shift, start, start + length, length);
}

static void add_collective(struct rank_pattern *pattern, uint64_t low, uint64_t high)
{
    uint64_t previous_high = relaxed_load(&pattern->high);
    if (!previous_high || low < relaxed_load(&pattern->low))
        relaxed_store(&pattern->low, low);
    if (high > previous_high)
        relaxed_store(&pattern->high, high);
}

static void add_independent(struct rank_pattern *pattern, uint64_t stripe, uint64_t bytes,
                            uint64_t low, uint64_t high)
{
    uint64_t last_low = relaxed_load(&pattern->last_low),
             last_high = relaxed_load(&pattern->last_high);
    if (low < last_low)
        lossy_add(&pattern->backward, 1);
    if (high - low == last_high - last_low)
        lossy_add(&pattern->same_size, 1);
    if (bytes >= LARGE_CALL_BYTES && stripe && low % stripe && low != last_high)
        lossy_add(&pattern->unaligned, 1);
    relaxed_store(&pattern->last_low, low);
    relaxed_store(&pattern->last_high, high);
}

__attribute__((noinline)) static void add_wide_access(struct profile *profile, int direction,
                                                      uint64_t bytes, uint64_t low, uint64_t high)
{
    uint64_t shift = get_required_shift(high, relaxed_load(&profile->offset_shift), OFFSET_BINS);
    profile_widen(profile, 0, shift);
    add_range(profile->bytes[direction], shift, low, high, bytes);
}

void profile_add_access(struct profile *profile, enum brio_direction direction, enum brio_kind kind,
                        uint64_t bytes, uint64_t low, uint64_t high)
{
    if (kind == BRIO_COLLECTIVE)
        add_collective(&profile->pattern[direction], low, high);
    else
        add_independent(&profile->pattern[direction], profile->stripe, bytes, low, high);
    uint64_t shift = relaxed_load(&profile->offset_shift), bin = low >> shift;
    if (bin < OFFSET_BINS && bin == (high - 1) >> shift)
        lossy_add(&profile->bytes[direction][bin], bytes);
    else
        add_wide_access(profile, (int)direction, bytes, low, high);
}
