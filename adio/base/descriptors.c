/* descriptors.c - list the application's open files from /proc, once for each generation. */
#include "adio/base/descriptors.h"
#include "adio/base/libc_hook.h"
#include "adio/base/mutex.h"
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* F_SETSIG stores this in the open file description. Without O_ASYNC the kernel never sends it. */
enum { INTERNAL_MARK = SIGWINCH };

_Atomic uint64_t descriptor_generation;
_Thread_local int internal_scope_depth;

struct open_file {
    uint64_t device, inode; /* a device of 0 matches any */
    int fd;                 /* -1 for a mapping */
};

static struct mutex open_files_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
static struct open_file *open_files;
static size_t file_count, file_capacity;
static uint64_t scanned_generation; /* 0 if the list is invalid */

void descriptor_mark_internal(int fd)
{
    if (fd >= 0) /* a failure only disables buffering */
        (void)fcntl(fd, F_SETSIG, INTERNAL_MARK);
}

/* Sets the device and inode of file->fd, without a request to a file server. */
static bool identify_file(struct open_file *file)
{
    struct statx status;
    if (statx(file->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &status) != 0)
        return false;
    file->device = makedev(status.stx_dev_major, status.stx_dev_minor);
    file->inode = status.stx_ino;
    return true;
}

static bool identify_application_file(struct open_file *file)
{
    return fcntl(file->fd, F_GETSIG) != INTERNAL_MARK && identify_file(file);
}

static bool is_same_file(const struct open_file *listed, const struct open_file *file)
{
    return listed->inode == file->inode && (!listed->device || listed->device == file->device);
}

static bool append_file(struct open_file file)
{
    if (file_count == file_capacity) {
        struct open_file *grown = reallocarray(open_files, 2 * file_count + 64, sizeof file);
        if (!grown)
            return false;
        open_files = grown;
        file_capacity = 2 * file_count + 64;
    }
    open_files[file_count++] = file;
    return true;
}

static bool scan_descriptors(void)
{
    DIR *directory = opendir("/proc/self/fd");
    bool succeeded = directory != NULL;
    for (const struct dirent *entry; succeeded && (entry = readdir(directory));) {
        struct open_file file = {.fd = (int)strtol(entry->d_name, NULL, 10)};
        if (entry->d_name[0] != '.' && identify_application_file(&file))
            succeeded = append_file(file);
    }
    if (directory)
        (void)closedir(directory);
    return succeeded;
}

/*
 * A line is "START-END rw-s OFFSET MAJOR:MINOR INODE PATH", where `s` marks a shared mapping. On
 * overlayfs and btrfs the device differs from that of stat, so it counts only for shared memory,
 * whose small inode numbers would match other files.
 */
static bool scan_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    bool succeeded = maps != NULL;
    char *line = NULL, major[8], minor[8], inode[24], path[8];
    for (size_t capacity = 0; succeeded && getline(&line, &capacity, maps) > 0;) {
        if (sscanf(line, "%*s %*3cs %*s %7[^:]:%7s %23s %5s", major, minor, inode, path) != 4)
            continue;
        struct open_file file = {.inode = strtoull(inode, NULL, 10), .fd = -1};
        if (path[0] != '/' || strstr("/dev/ /SYSV /memf", path))
            file.device =
                makedev((unsigned)strtoul(major, NULL, 16), (unsigned)strtoul(minor, NULL, 16));
        succeeded = append_file(file);
    }
    succeeded = succeeded && !ferror(maps);
    free(line);
    if (maps)
        (void)fclose(maps);
    return succeeded;
}

static const struct open_file *find_file(const struct open_file *file)
{
    for (size_t i = 0; i < file_count; i++)
        if (is_same_file(&open_files[i], file))
            return &open_files[i];
    return NULL;
}

/* close(2) is not intercepted, so a descriptor in the list may have been closed since. */
static bool needs_scan(const struct open_file *listed, uint64_t generation)
{
    if (!listed || listed->fd < 0)
        return scanned_generation != generation;
    struct open_file current = {.fd = listed->fd};
    return !identify_application_file(&current) || !is_same_file(listed, &current);
}

/* Does not wait for open_files_mutex, which the caller's signal may have interrupted. */
bool application_has_file_open(int fd)
{
    ENTER_INTERNAL_SCOPE();
    uint64_t generation = descriptor_generation;
    struct open_file file = {.fd = fd};
    if (!generation || !identify_file(&file) || !mutex_try_lock(&open_files_mutex))
        return true;
    if (needs_scan(find_file(&file), generation)) {
        file_count = 0;
        scanned_generation = scan_descriptors() && scan_mappings() ? generation : 0;
    }
    bool is_open = find_file(&file) || !scanned_generation;
    mutex_unlock(&open_files_mutex);
    return is_open;
}
