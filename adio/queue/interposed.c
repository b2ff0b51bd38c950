/* interposed.c - whether a profiler or a user-space filesystem stands in front of the C library. */
#include "adio/queue/queue.h"
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static bool interposed;

/*
 * Before glibc 2.34 these calls are in libpthread. A sanitizer only checks their buffers, and
 * should see Brio work as it does in production.
 */
static bool is_system_library(const char *path)
{
    static const char *const libraries[] = {"libc.",    "libpthread.", "ld-musl-",
                                            "libasan.", "libtsan.",    "libclang_rt."};
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        if (strncmp(basename(path), libraries[i], strlen(libraries[i])) == 0)
            return true;
    return false;
}

static void find_interposer(void)
{
    static const char *const calls[] = {"pread", "pread64", "pwrite", "pwrite64"};
    Dl_info definition;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (dladdr(dlsym(RTLD_DEFAULT, calls[i]), &definition))
            interposed |= !is_system_library(definition.dli_fname);
}

bool posix_calls_are_interposed(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return pthread_once(&once, find_interposer) == 0 && interposed;
}

enum queue_kind queue_choose(int64_t hinted, bool is_named)
{
    return !is_named && posix_calls_are_interposed() ? QUEUE_SYNCHRONOUS : (enum queue_kind)hinted;
}
