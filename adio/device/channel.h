/*
 * channel.h - a bounded pool of streams and pinned buffers for each device.
 *
 * Pinning memory takes milliseconds, so a channel is created once and kept until the process exits
 * or the device is reset. The functions here require the device to be current, and those that
 * return int return 0, DEVICE_NO_MEMORY or the runtime's error code.
 */
#ifndef ADIO_DEVICE_CHANNEL_H
#define ADIO_DEVICE_CHANNEL_H

#include "adio/base/arithmetic.h"
#include "adio/device/runtime.h"

enum { SLOT_COUNT = 4, SLOT_SIZE = MIB };

struct channel {
    struct device_stream stream;
    void *events[SLOT_COUNT];
    struct pinned_buffer slots; /* SLOT_COUNT of SLOT_SIZE bytes */
    bool is_shared;             /* blocks other threads until it is released */

    bool is_acquired;
};

/*
 * Never waits for another transfer to finish: if all private channels are in use, it returns the
 * shared one, which the caller must release before it returns to the transfer engine.
 */
int channel_acquire(const struct device *device, struct channel **result);
void channel_release(struct channel *channel); /* with no work left in its stream */

int channel_record_event(const struct channel *channel, int slot_index);
int channel_wait_event(const struct channel *channel, int slot_index);

/* Waits for all the work in the stream, by means of one slot's event. */
int channel_synchronize(const struct channel *channel, int slot_index);

#endif
