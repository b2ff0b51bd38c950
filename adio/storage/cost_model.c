/* cost_model.c - refine a file's latency and bandwidth from the durations of its reads. */
#include "adio/storage/cost_model.h"
#include "adio/base/arithmetic.h"

enum {
    /* The client's cache makes single reads arbitrarily fast, so the result is bounded. */
    MIN_CALL_BYTES = REMOTE_CALL_BYTES / 8,
    MAX_CALL_BYTES = REMOTE_CALL_BYTES * 4,
    MAX_LATENCY_SAMPLE_BYTES = MIN_CALL_BYTES / 2,
    MIN_BANDWIDTH_SAMPLE_BYTES = REMOTE_CALL_BYTES / 2,
    AVERAGED_SAMPLES = 8,
    MIN_SAMPLES = 4
};

static void add_sample(struct moving_average *average, int64_t sample)
{
    int64_t value = average->value, weight = min64(++average->sample_count, AVERAGED_SAMPLES);
    average->value = value + (sample - value) / weight;
}

void cost_model_add_read(struct cost_model *model, int64_t size, int64_t duration_ns)
{
    if (size <= MAX_LATENCY_SAMPLE_BYTES) {
        add_sample(&model->latency_ns, duration_ns);
    } else if (size >= MIN_BANDWIDTH_SAMPLE_BYTES) {
        int64_t transfer_ns = max64(duration_ns - model->latency_ns.value, duration_ns / 8);
        add_sample(&model->ns_per_mib, transfer_ns * KIB / (size / KIB));
    }
    if (min64(model->latency_ns.sample_count, model->ns_per_mib.sample_count) < MIN_SAMPLES)
        return;
    int64_t call_kib = model->latency_ns.value * KIB / max64(model->ns_per_mib.value, 1);
    model->call_bytes = max64(min64(call_kib, MAX_CALL_BYTES / KIB) * KIB, MIN_CALL_BYTES);
}
