/* domain_assignment.c - cut a collective transfer into file domains, and assign them to the
 * aggregators. */
#include "adio/collective/domain_assignment.h"
#include "adio/base/arithmetic.h"
#include "adio/hints/table.h"

enum {
    DEFAULT_DOMAIN_BYTES = 2 * MIB, /* short enough that the exchange and the I/O overlap early */
    OVERLAPPING_ROUNDS = 16, /* in fewer, the first exchange and the last I/O count for too much */
    SPARSE = 64 /* data sparser than 1/SPARSE is too slow to search for in every block */
};

static int64_t round_up(int64_t value, int64_t unit)
{
    return add_saturating(round_down(value - 1, unit), unit);
}

/* Readers and the ranks of one node share their locks, so any of them may take any domain. */
enum adio_dealing get_domain_distribution(const struct two_phase *collective)
{
    if (two_phase_get_hint(collective, HINT_CB_BLOCK_SIZE) > 0)
        return ADIO_DEAL_CYCLIC;
    bool shares_locks =
        file_comm_is_one_node(collective->comm) || collective->storage->access == O_RDONLY;
    return shares_locks ? ADIO_DEAL_ALIGNED : collective->storage->handle.striping.dealing;
}

static int64_t get_default_domain_limit(const struct two_phase *collective)
{
    int64_t unit = collective->storage->handle.striping.unit;
    int64_t size = two_phase_get_hint(collective, HINT_CB_BUFFER_SIZE);
    /* The default has been lowered if memory is short, and a stripe must then be split. */
    bool is_memory_short = size < hint_rows[HINT_CB_BUFFER_SIZE].initial;
    return max64(
        min64(max64(DEFAULT_DOMAIN_BYTES, two_phase_get_hint(collective, HINT_MIN_FDOMAIN_SIZE)),
              size),
        min64(unit, is_memory_short ? size : MAX_DOMAIN_BYTES));
}

/* The maximum bytes that an aggregator handles in a round. */
static int64_t buffer_size(const struct two_phase *collective)
{
    int64_t size = two_phase_get_hint(collective, HINT_CB_BUFFER_SIZE), limit = size;
    if (collective->storage->hints->source[HINT_CB_BUFFER_SIZE] == SOURCE_DEFAULT)
        limit = get_default_domain_limit(collective);
    /* The table of writers, with up to an int32_t for each byte, must also fit in `size`. */
    bool has_writers = collective->resolves_overlaps && collective->max_radix;
    return has_writers ? min64(limit, size / (int64_t)sizeof(int32_t)) : limit;
}

/* The default of cb_buffer_size follows the memory limit. A hint's value concerns only domains. */
int64_t get_max_router_bytes(const struct two_phase *collective)
{
    return collective->storage->hints->source[HINT_CB_BUFFER_SIZE] == SOURCE_DEFAULT
               ? two_phase_get_hint(collective, HINT_CB_BUFFER_SIZE)
               : hint_rows[HINT_CB_BUFFER_SIZE].initial;
}

int64_t estimate_reader_count(const struct two_phase *collective)
{
    const struct plan *plan = &collective->record.plan;
    int64_t node_count = min64(collective->comm->leaders.count, plan->ranks);
    if (!(plan->flags & PLAN_READING))
        return 1;
    return max64(
        min64(plan->bytes / (plan->high - plan->low), plan->ranks) * node_count / plan->ranks, 1);
}

/* Many nodes with little data each would wait for the I/O and the messages of a few aggregators. */
static int64_t limit_aggregator_load(const struct two_phase *collective, int64_t domain)
{
    enum { MAX_NODE_SHARES = 16 }; /* the traffic of an aggregator, over that of the mean node */
    const struct plan *plan = &collective->record.plan;
    int64_t min_domain_count =
        collective->aggregators.count * estimate_reader_count(collective) / MAX_NODE_SHARES;
    if (file_comm_is_one_node(collective->comm) || !min_domain_count)
        return domain;
    while (domain > MIN_DOMAIN_BYTES && domain / 2 >= (plan->high - plan->low) / min_domain_count)
        domain /= 2;
    return domain;
}

/* Readers share the locks of a file that nobody writes, and its clients size their own requests. */
static bool can_split_units(const struct two_phase *collective)
{
    const struct storage *storage = collective->storage;
    return storage->access == O_RDONLY && !storage_is_local(storage) &&
           storage->hints->source[HINT_STRIPING_UNIT] == SOURCE_DEFAULT;
}

/* Domains of whole units. A small transfer is spread over all aggregators, but not too thinly. */
static void assign_aligned(struct file_domains *domains, const struct two_phase *collective)
{
    const struct plan *plan = &collective->record.plan;
    int64_t limit = buffer_size(collective), unit = collective->storage->handle.striping.unit;
    int64_t share = (plan->high - plan->low) / collective->aggregators.count;
    int64_t domain = STAGING_BUFFER_SIZE;
    if (collective->storage->hints->source[HINT_CB_BUFFER_SIZE] == SOURCE_DEFAULT)
        share /= OVERLAPPING_ROUNDS;
    while (!file_comm_is_one_node(collective->comm) && domain < share && domain < limit)
        domain *= 2;
    domain = limit_aggregator_load(collective, domain);
    domain = min64(max64(domain, two_phase_get_hint(collective, HINT_MIN_FDOMAIN_SIZE)), limit);
    if (unit <= (can_split_units(collective) ? domain : limit))
        domain = max64(round_down(domain, unit), unit);
    domains->domain = domains->block = domains->stripe = domain;
    domains->origin = round_down(plan->low, domain);
    domains->end = plan->high - domains->origin;
}

/*
 * Stripes of a given size go to the aggregators cyclically, from `origin` on. A round takes as many
 * of them as the buffer holds, or one of at least `parts` equal parts. Changes nothing if it
 * cannot.
 */
static void assign_stripes(struct file_domains *domains, const struct two_phase *collective,
                           int64_t origin, int64_t stripe, int64_t parts)
{
    enum { MAX_STRIPE_COUNT = 1024 };
    const struct plan *plan = &collective->record.plan;
    int count = collective->aggregators.count;
    int64_t limit = buffer_size(collective), end = plan->high - origin, stripes = 1;
    bool one_node = file_comm_is_one_node(collective->comm);
    bool preserves_order = one_node || (plan->flags & PLAN_IN_ORDER) ||
                           plan_is_sparser_than(plan, SPARSE) || plan->high > INT64_MAX / 4;
    while (!one_node && stripe / parts > limit && stripe / parts % 2 == 0)
        parts *= 2;
    if (!one_node && (stripe / parts > limit || (parts > 1 && preserves_order)))
        return;
    if (parts == 1 && !preserves_order)
        stripes = min64(min64(limit / stripe, MAX_STRIPE_COUNT), (end - 1) / stripe / count + 1);
    *domains = (struct file_domains){.origin = origin, .end = end, .stripe = stripe};
    schedule_assign_stripes(domains, stripes, parts, count);
}

static void assign_cyclic(struct file_domains *domains, const struct two_phase *collective)
{
    int64_t stripe = two_phase_get_hint(collective, HINT_CB_BLOCK_SIZE),
            low = collective->record.plan.low;
    if (stripe <= 0)
        stripe = collective->storage->handle.striping.unit;
    int64_t first = round_down(low / stripe, collective->aggregators.count);
    assign_stripes(domains, collective, first * stripe, stripe, 1);
}

/* Each aggregator gets one stripe, made of equal domains of whole units. */
static void assign_long(struct file_domains *domains, const struct two_phase *collective)
{
    const struct plan *plan = &collective->record.plan;
    int64_t unit = collective->storage->handle.striping.unit, origin = round_down(plan->low, unit);
    int64_t share = (plan->high - origin - 1) / collective->aggregators.count + 1;
    int64_t parts = (share - 1) / max64(round_down(buffer_size(collective), unit), unit) + 1;
    if (plan->high <= INT64_MAX / 4)
        assign_stripes(domains, collective, origin, parts * round_up((share - 1) / parts + 1, unit),
                       parts);
}

struct file_domains assign_file_domains(const struct two_phase *collective)
{
    struct file_domains domains = {0};
    assign_aligned(&domains, collective);
    if (get_domain_distribution(collective) == ADIO_DEAL_CYCLIC)
        assign_cyclic(&domains, collective);
    else if (get_domain_distribution(collective) == ADIO_DEAL_LONG)
        assign_long(&domains, collective);
    domains.chunk = min64(min64(domains.domain, buffer_size(collective)), STAGING_BUFFER_SIZE);
    uint64_t edges = (uint64_t)(domains.origin | domains.block | domains.chunk |
                                collective->storage->handle.striping.unit);
    if (collective->max_radix)
        edges |= 1 << MAX_ROUTED_SHIFT;
    domains.shift = (unsigned)__builtin_ctzll(collective->record.plan.bits | edges);
    return domains;
}

/* The occupancy map's rows are the schedule's only if no stripe is cut into several domains. */
bool can_reorder_domains(const struct two_phase *collective)
{
    return !(collective->record.plan.flags & PLAN_IN_ORDER) &&
           collective->domains.stripe <= collective->domains.domain;
}

static bool should_rotate(const struct plan *plan, const struct occupancy *occupancy)
{
    int64_t rows = occupancy_count_occupied_rows(occupancy),
            cells = (rows - 1) / occupancy->cell_rows + 1;
    int64_t bytes_in_domain = plan->bytes / rows / occupancy->columns;

    /* In the file's order a rank is idle in every cell that it has no data in. */
    bool is_serialized = 3 * occupancy->visits <= 2 * cells * plan->ranks;

    /* Each rank searches every column in a round, and a search costs about what 64 bytes do. */
    bool is_search_cheap = bytes_in_domain >= 64 * occupancy->columns;

    /* Cells of several rows can hide gaps, which would idle the aggregators that pass through. */
    bool dense =
        bytes_in_domain >= occupancy->domain / 2 && bytes_in_domain / 2 <= occupancy->domain;
    return is_serialized && is_search_cheap && (occupancy->cell_rows == 1 || dense);
}

/* Without gaps, adjacent domains take no more rounds than those that are assigned cyclically. */
static bool can_assign_adjacent(const struct two_phase *collective)
{
    const struct occupancy *occupancy = &collective->occupancy;
    return get_domain_distribution(collective) == ADIO_DEAL_ALIGNED &&
           occupancy_count_occupied_rows(occupancy) == occupancy->rows &&
           !plan_is_sparser_than(&collective->record.plan, occupancy->cell_rows == 1 ? SPARSE : 2);
}

/* A filesystem's client reads ahead of its node, uselessly if the next domain is another node's. */
void reorder_domains(struct two_phase *collective)
{
    struct file_domains *domains = &collective->domains;
    const struct occupancy *occupancy = &collective->occupancy;
    if (can_assign_adjacent(collective)) {
        domains->stripe = occupancy->rows * domains->domain;
        schedule_assign_stripes(domains, 1, occupancy->rows, collective->aggregators.count);
    } else if (should_rotate(&collective->record.plan, occupancy)) {
        schedule_rotate(domains, occupancy);
    }
}
