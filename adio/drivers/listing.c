/* listing.c - look for an open file in its directory, which a FUSE daemon lists afresh. */
#include "adio/drivers/listing.h"
#include "adio/base/clock.h"
#include "adio/drivers/posix.h"
#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

/* A daemon that has no inode numbers lists UINT32_MAX for each. */
static enum listing search_directory(DIR *directory, const char *name, ino_t inode,
                                     uint64_t deadline)
{
    enum listing result = LISTING_DIFFERS;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (strcmp(entry->d_name, name) == 0 &&
            (entry->d_ino == inode || entry->d_ino == UINT32_MAX))
            return LISTING_AGREES;
        if (entry->d_ino == inode)
            result = LISTING_RENAMED; /* or it has a second link */
        if (clock_nanoseconds() >= deadline)
            return LISTING_UNKNOWN;
    }
    return result;
}

enum listing listing_check(int fd, uint64_t deadline)
{
    char path[PATH_MAX];
    struct stat status;
    char *slash = posix_get_current_name(fd, path) ? strrchr(path, '/') : NULL;
    if (!slash || fstat(fd, &status) < 0)
        return LISTING_UNKNOWN;
    *slash = '\0';
    DIR *directory = opendir(slash == path ? "/" : path);
    if (!directory)
        return LISTING_UNKNOWN;
    enum listing result = search_directory(directory, slash + 1, status.st_ino, deadline);
    (void)closedir(directory);
    return result;
}
