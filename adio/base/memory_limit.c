/* memory_limit.c - read the memory limit of the process's cgroup, in version 1 or 2. */
#include "adio/base/memory_limit.h"
#include "adio/base/arithmetic.h"
#include "adio/base/libc_hook.h"
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file without a limit has "max". */
static int64_t read_limit(const char *mount_path, const char *controller, const char *cgroup,
                          const char *name)
{
    char *path, text[32] = "";
    if (asprintf(&path, "%s/%s%s/%s", mount_path, controller, cgroup, name) < 0)
        return INT64_MAX;
    FILE *file = fopen(path, "re");
    int64_t limit = file && fgets(text, sizeof text, file) ? strtoll(text, NULL, 10) : 0;
    if (file)
        (void)fclose(file);
    free(path);
    return limit > 0 ? limit : INT64_MAX;
}

/* A container may see only an ancestor, as the root. It shortens `cgroup`. */
static int64_t read_hierarchy(const char *mount_path, const char *controller, char *cgroup)
{
    int64_t limit = INT64_MAX;
    for (char *end = cgroup + strcspn(cgroup, "\n"); end; end = strrchr(cgroup, '/')) {
        *end = '\0';
        limit = min64(limit, read_limit(mount_path, controller, cgroup,
                                        *controller ? "memory.limit_in_bytes" : "memory.max"));
        if (!*controller)
            limit = min64(limit, read_limit(mount_path, controller, cgroup, "memory.high"));
    }
    return limit;
}

/* A line is ID:CONTROLLERS:CGROUP. That of version 2 has no controllers. */
int64_t memory_limit_read_cgroups(const char *membership_path, const char *mount_path)
{
    ENTER_INTERNAL_SCOPE();
    int64_t limit = INT64_MAX;
    FILE *membership = fopen(membership_path, "re");
    char *line = NULL;
    for (size_t capacity = 0; membership && getline(&line, &capacity, membership) > 0;) {
        char *cgroup = line;
        (void)strsep(&cgroup, ":");
        const char *controllers = strsep(&cgroup, ":");
        if (cgroup && (!*controllers || strstr(controllers, "memory")))
            limit = min64(limit, read_hierarchy(mount_path, controllers, cgroup));
    }
    free(line);
    if (membership)
        (void)fclose(membership);
    return limit;
}

int64_t memory_limit_get(void)
{
    static _Atomic int64_t cached_limit;
    if (!cached_limit) {
        int64_t page_count = sysconf(_SC_PHYS_PAGES);
        cached_limit = min64(page_count > 0 ? page_count * sysconf(_SC_PAGESIZE) : INT64_MAX,
                             memory_limit_read_cgroups("/proc/self/cgroup", "/sys/fs/cgroup"));
    }
    return cached_limit;
}
