/*
 * cost_model.h - a file's latency and bandwidth.
 *
 * Their product, the call size, is the number of bytes whose transfer costs as much as one more
 * call. Every threshold between "one call for each extent" and "one call for all" derives from it.
 */
#ifndef ADIO_COST_MODEL_H
#define ADIO_COST_MODEL_H

#include <stdatomic.h>
#include <stdint.h>

/* The nominal call sizes: 2 us at 4 GB/s for the page cache, and 250 us at 1 GB/s for a server. */
enum { LOCAL_CALL_BYTES = 8 * 1024, REMOTE_CALL_BYTES = 256 * 1024 };

struct moving_average {
    _Atomic int64_t value, sample_count;
};

/* Of a file on a server. Starts zeroed. A race between threads only loses a sample. */
struct cost_model {
    struct moving_average latency_ns, ns_per_mib;
    _Atomic int64_t call_bytes; /* 0 until both have enough samples */
};

/* Adds a synchronous read that returned `size` bytes. */
void cost_model_add_read(struct cost_model *model, int64_t size, int64_t duration_ns);

/*
 * The measured call size, or until there is one the nominal. It differs between ranks, so a
 * decision that they must share uses REMOTE_CALL_BYTES.
 */
static inline int64_t cost_model_get_call_bytes(const struct cost_model *model)
{
    int64_t call_bytes = atomic_load_explicit(&model->call_bytes, memory_order_relaxed);
    return call_bytes ? call_bytes : REMOTE_CALL_BYTES;
}

#endif
