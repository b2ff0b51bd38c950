/* striping.c - between the hints on a file's layout, its driver, and collective calls. */
#include "adio/storage/striping.h"
#include "adio/base/arithmetic.h"
#include <string.h>

static bool is_hint_set(const struct hints *hints, enum hint hint)
{
    return hints->source[hint] != SOURCE_DEFAULT;
}

/* Of Cray's and ROMIO's hints for it, one that turns lock-ahead on wins. */
static enum adio_choice get_lock_ahead_choice(const struct hints *hints)
{
    int64_t requested = max64(hints->value[HINT_WRITE_LOCK_MODE], hints->value[HINT_LOCK_AHEAD]);
    return requested < 0 ? ADIO_AUTOMATIC : requested ? ADIO_ALWAYS : ADIO_NEVER;
}

struct adio_hints striping_get_hints(const struct storage *storage)
{
    enum { DEFAULT_RANGE_COUNT = 500 };
    const int64_t *value = storage->hints->value;
    int64_t writers =
        value[HINT_CB_NODES] ? min64(value[HINT_CB_NODES], storage->nodes) : storage->nodes;
    int64_t ranges = value[HINT_LOCK_AHEAD_RANGES];
    return (struct adio_hints){.unit = value[HINT_STRIPING_UNIT],
                               .count = (int)value[HINT_STRIPING_FACTOR],
                               .first = (int)value[HINT_START_IODEVICE],
                               .per_target = (int)value[HINT_OVERSTRIPING_RATIO],
                               .writers = (int)writers,
                               .lock_ahead = get_lock_ahead_choice(storage->hints),
                               .lock_ahead_ranges = ranges ? (int)ranges : DEFAULT_RANGE_COUNT};
}

struct adio_striping striping_describe(struct storage *storage)
{
    struct adio_striping striping = {.first = -1};
    if (!storage->driver->describe ||
        storage->driver->describe(&storage->handle, storage->name, &striping) ||
        striping.unit <= 0 || striping.count < 0 || striping.dealing > ADIO_DEAL_LONG)
        return (struct adio_striping){.first = -1};
    if (striping.dealing == ADIO_DEAL_CYCLIC && !striping.count)
        striping.dealing = ADIO_DEAL_ALIGNED;
    return striping;
}

static void ignore_if_set(struct hints *hints, enum hint hint)
{
    if (is_hint_set(hints, hint))
        hints_ignore(hints, hint);
}

/* `unset` stands both for a hint that asks for nothing and for a value that is not known. */
static void report_value(struct hints *hints, enum hint hint, int64_t actual, int64_t unset)
{
    if (hints->value[hint] != unset && hints->value[hint] != actual)
        hints_mark_unapplied(hints, hint);
    hints->value[hint] = actual;
}

/* The number of targets is not known here, so any file on several counts as being on all. */
static void report_layout(struct hints *hints, const struct adio_striping *actual)
{
    int per_target = actual->targets > 0 ? (actual->count - 1) / actual->targets + 1 : 1;
    if (hints->value[HINT_STRIPING_FACTOR] < 0 && actual->targets > 1)
        hints->value[HINT_STRIPING_FACTOR] = actual->count;
    report_value(hints, HINT_STRIPING_UNIT, actual->count ? actual->unit : 0, 0);
    report_value(hints, HINT_STRIPING_FACTOR, actual->count, 0);
    report_value(hints, HINT_START_IODEVICE, actual->first, -1);
    if (per_target > 1 || is_hint_set(hints, HINT_OVERSTRIPING_RATIO))
        report_value(hints, HINT_OVERSTRIPING_RATIO, per_target, 0);
}

/* If the driver knows no layout, the hints determine how file domains are assigned. */
static struct adio_striping get_hinted_striping(const struct storage *storage)
{
    struct hints *hints = storage->hints;
    ignore_if_set(hints, HINT_START_IODEVICE);
    ignore_if_set(hints, HINT_OVERSTRIPING_RATIO);
    if (hints->value[HINT_STRIPING_FACTOR] < 0)
        hints_ignore(hints, HINT_STRIPING_FACTOR);
    int64_t unit = hints->value[HINT_STRIPING_UNIT], count = hints->value[HINT_STRIPING_FACTOR];
    if (unit && storage->driver->describe)
        hints_mark_unapplied(hints, HINT_STRIPING_UNIT);
    if (count && storage->driver->describe)
        hints_mark_unapplied(hints, HINT_STRIPING_FACTOR);
    return (struct adio_striping){.unit = unit ? unit : storage->block_size,
                                  .count = unit ? (int)count : 0,
                                  .first = -1,
                                  .dealing = unit && count ? ADIO_DEAL_CYCLIC : ADIO_DEAL_ALIGNED};
}

/* Cray's hint gives the aggregators for each stripe unless cb_nodes does. ROMIO's bounds them. */
static void count_aggregators(struct hints *hints, const struct adio_striping *striping, int nodes)
{
    int64_t *value = hints->value, requested = value[HINT_CB_NODES];
    if (striping->dealing != ADIO_DEAL_CYCLIC || requested)
        ignore_if_set(hints, HINT_NODES_MULTIPLIER);
    if (value[HINT_NODES_MULTIPLIER])
        requested = striping->count * value[HINT_NODES_MULTIPLIER];
    if (value[HINT_CO_RATIO] && !requested)
        requested = hints->config_list[0] ? INT32_MAX : nodes;
    if (value[HINT_CO_RATIO])
        requested = min64(requested, striping->count * value[HINT_CO_RATIO]);
    value[HINT_CB_NODES] = min64(requested, INT32_MAX);
}

void striping_apply(struct storage *storage, struct adio_striping described)
{
    struct hints *hints = storage->hints;
    size_t ignored_length = strlen(hints->ignored);
    storage->handle.striping = described.unit ? described : get_hinted_striping(storage);
    if (described.unit)
        report_layout(hints, &described);
    if (storage->access == O_RDONLY) /* layout hints apply only to new files */
        hints->ignored[ignored_length] = '\0';
    if (!described.locks_ahead) {
        ignore_if_set(hints, HINT_WRITE_LOCK_MODE);
        ignore_if_set(hints, HINT_LOCK_AHEAD);
        ignore_if_set(hints, HINT_LOCK_AHEAD_RANGES);
    }
    if (storage->handle.striping.dealing != ADIO_DEAL_CYCLIC) {
        ignore_if_set(hints, HINT_CO_RATIO);
        ignore_if_set(hints, HINT_COLL_THRESHOLD);
        ignore_if_set(hints, HINT_DS_IN_COLL);
    }
    count_aggregators(hints, &storage->handle.striping, storage->nodes);
}
