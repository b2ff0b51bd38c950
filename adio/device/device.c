/* device.c - find the GPU runtimes that the application has loaded, and classify addresses. */
#include "adio/device/device.h"
#include "adio/base/arithmetic.h"
#include "adio/base/mutex.h"
#include "adio/base/text.h"
#include "adio/device/runtime.h"
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static const struct runtime *const runtimes[] = {&cuda_runtime, &hip_runtime, &level_zero_runtime};
enum { RUNTIME_COUNT = sizeof runtimes / sizeof runtimes[0] };

static atomic_uint bound_mask;           /* a bit for each runtime whose functions were found */
static atomic_ullong searched_add_count; /* the loader's dlpi_adds at the last search */
static struct mutex binding_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);

static int read_add_count(struct dl_phdr_info *library, size_t size, void *add_count)
{
    (void)size;
    *(unsigned long long *)add_count = library->dlpi_adds;
    return 1;
}

struct library_search {
    const char *prefix;
    char path[PATH_MAX];
};

static int match_name(struct dl_phdr_info *library, size_t size, void *argument)
{
    struct library_search *search = argument;
    (void)size;
    return has_prefix(basename(library->dlpi_name), search->prefix) &&
           snprintf(search->path, PATH_MAX, "%s", library->dlpi_name) < PATH_MAX;
}

bool device_is_library_loaded(const char *prefix)
{
    return dl_iterate_phdr(match_name, &(struct library_search){.prefix = prefix});
}

/*
 * A search by name covers a runtime that was opened with RTLD_LOCAL, as Python opens them, and
 * touches no filesystem. The handle stays open, so that the runtime cannot be unloaded in a copy.
 */
static bool bind_functions(const struct runtime *runtime)
{
    struct library_search search = {.prefix = runtime->library};
    void *library =
        dl_iterate_phdr(match_name, &search) ? dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    for (const struct runtime_function *each = runtime->functions; library && each->name; each++) {
        void *function = dlsym(library, each->name);
        memcpy(each->pointer, &function, sizeof function);
        if (!function && !each->optional) {
            (void)dlclose(library);
            return false;
        }
    }
    return library != NULL;
}

/* A runtime can be loaded between any two calls, so each call reads the loader's count. */
static unsigned bind_loaded_runtimes(void)
{
    unsigned long long add_count = 0;
    (void)dl_iterate_phdr(read_add_count, &add_count);
    if (add_count == searched_add_count)
        return bound_mask;
    mutex_lock(&binding_mutex);
    for (unsigned i = 0; i < RUNTIME_COUNT; i++)
        if (!(bound_mask & 1U << i) && bind_functions(runtimes[i]))
            bound_mask |= 1U << i;
    searched_add_count = add_count;
    mutex_unlock(&binding_mutex);
    return bound_mask;
}

void device_locate(uintptr_t address, struct allocation *allocation)
{
    for (unsigned i = 0, mask = bound_mask; i < RUNTIME_COUNT; i++) {
        if (!(mask & 1U << i))
            continue;
        *allocation = (struct allocation){.device.runtime = runtimes[i]};
        runtimes[i]->locate((const void *)address, allocation);
        if (allocation->kind != MEMORY_PAGEABLE)
            return;
    }
    *allocation = (struct allocation){0};
}

/* Returns the later of `kind` and the kind of `address`. */
static enum buffer_kind merge_kind(enum buffer_kind kind, uintptr_t address)
{
    struct allocation allocation;
    if (kind == BUFFER_DEVICE)
        return kind;
    device_locate(address, &allocation);
    return allocation.kind == MEMORY_DEVICE    ? BUFFER_DEVICE
           : allocation.kind == MEMORY_MANAGED ? BUFFER_MANAGED
                                               : kind;
}

enum buffer_kind device_classify_address(const void *address)
{
    return bind_loaded_runtimes() ? merge_kind(BUFFER_HOST, (uintptr_t)address) : BUFFER_HOST;
}

static enum buffer_kind classify_runs(const struct tiling *memory, uintptr_t base, int64_t size)
{
    enum buffer_kind kind = BUFFER_HOST;
    struct run run;
    for (int64_t position = 0, bytes; position < size && kind != BUFFER_DEVICE; position += bytes) {
        tiling_get_runs(memory, position, size - position, &run, 1, &bytes);
        /* Any two extents of one length form a run, and a third may continue it by chance. */
        for (int64_t i = 0; i < min64(run.count, 3); i++)
            kind = merge_kind(kind, base + (uintptr_t)(run.offset + i * run.stride));
    }
    return kind;
}

enum buffer_kind device_classify_buffer(const struct tiling *memory, uintptr_t base, int64_t size)
{
    const int64_t max_hole_bytes = (int64_t)1 << 30;
    struct layout_shape shape;
    if (size == 0 || !bind_loaded_runtimes() || !tiling_get_shape(memory, 0, size, &shape))
        return BUFFER_HOST;
    /* A type with absolute addresses, or with huge holes, can span objects of different kinds. */
    if (!base || shape.high - shape.low - size > max_hole_bytes)
        return classify_runs(memory, base, size);
    enum buffer_kind kind = merge_kind(BUFFER_HOST, base + (uintptr_t)shape.low);
    return shape.extent_count > 1 ? merge_kind(kind, base + (uintptr_t)shape.high - 1) : kind;
}

/* A failure leaves the pages pinned until the process exits, and loses no data. */
void device_unpin(void *address)
{
    struct allocation allocation;
    int saved_state;
    device_locate((uintptr_t)address, &allocation);
    const struct runtime *runtime = allocation.device.runtime;
    if (allocation.kind != MEMORY_PINNED || runtime->enter(&allocation.device, &saved_state) != 0)
        return;
    (void)runtime->unpin(address);
    runtime->leave(saved_state);
}

/* An item with a restrictor, such as "cuda:host", does not name the whole kind. */
void device_add_kinds(char *list, size_t capacity)
{
    unsigned mask = bind_loaded_runtimes();
    for (unsigned i = 0; i < RUNTIME_COUNT; i++) {
        const char *kind = runtimes[i]->kind;
        size_t length = strlen(list);
        if ((mask & 1U << i) && !is_listed(list, kind, strlen(kind)) &&
            length + 1 + strlen(kind) < capacity)
            (void)snprintf(list + length, capacity - length, "%s%s", length ? "," : "", kind);
    }
}
