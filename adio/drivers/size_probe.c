/* size_probe.c - find a file's size by reading, where the client caches its attributes. */
#include "adio/drivers/size_probe.h"
#include "adio/base/arithmetic.h"
#include "adio/drivers/request.h"

static bool has_byte_at(struct adio_handle *handle, int64_t offset, bool *failed)
{
    char byte;
    struct io io = {.buffer = &byte, .offset = offset, .size = 1};
    if (*failed || offset == INT64_MAX)
        return false;
    io_start(handle, NULL, &io);
    *failed = io.error != 0;
    return io.done == 1;
}

int64_t probe_file_size(struct adio_handle *handle, int64_t cached_size)
{
    int64_t min_size = cached_size, max_size = cached_size;
    bool failed = !handle->readable;
    while (has_byte_at(handle, max_size, &failed)) {
        min_size = max_size + 1;
        max_size = add_saturating(min_size, min_size - cached_size);
    }
    if (max_size == cached_size && cached_size > 0 &&
        !has_byte_at(handle, cached_size - 1, &failed))
        min_size = 0;
    while (min_size < max_size) {
        int64_t middle = min_size + (max_size - min_size) / 2;
        if (has_byte_at(handle, middle, &failed))
            min_size = middle + 1;
        else
            max_size = middle;
    }
    return failed ? cached_size : min_size;
}
