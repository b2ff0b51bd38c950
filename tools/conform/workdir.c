/* workdir.c - the suite's own subdirectory, with a fresh one inside it for each check. */
#include "tools/conform/workdir.h"
#include "tools/conform/check.h"
#include "tools/conform/job.h"
#include "tools/conform/options.h"
#include "tools/conform/scratch.h"
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ATTEMPTS = 8, PAUSE_MICROSECONDS = 250000, WALK_DESCRIPTORS = 8 };

static char root_directory[PATH_MAX]; /* empty unless it exists */
static int sequence_number;

char *get_path(const char *name)
{
    return scratch_printf("%s/%d/%s", root_directory, sequence_number, name);
}

/* Opening a directory makes an NFS client check it with the server. */
static void revalidate_directory(const char *directory)
{
    int fd = open(directory, O_RDONLY | O_DIRECTORY);
    if (fd >= 0)
        close(fd);
}

void workdir_refresh(void)
{
    revalidate_directory(get_path(""));
}

static void fail_with_errno(int errnum)
{
    const char *directory = options.directory;
    if (errnum == ENOENT)
        fail("the directory '%s' does not exist", directory);
    else if (errnum == ENOTDIR)
        fail("'%s' is not a directory", directory);
    else if (errnum == EROFS || errnum == EACCES || errnum == EPERM)
        fail("the directory '%s' is read-only for this user: %s", directory, strerror(errnum));
    else
        fail("cannot create files in '%s': %s", directory, strerror(errnum));
}

static void create_root_directory(void)
{
    char parent[PATH_MAX];
    char *name = NULL;
    if (realpath(options.directory, parent))
        name = mkdtemp(scratch_printf("%s/brio-conform.XXXXXX", parent));
    if (name)
        snprintf(root_directory, sizeof root_directory, "%s", name);
    else
        fail_with_errno(errno);
}

static bool wait_for_root_directory(void)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (access(root_directory, F_OK) == 0 || errno != ENOENT)
            return true;
        usleep(PAUSE_MICROSECONDS);
        revalidate_directory(options.directory);
    }
    return false;
}

static void try_writing(void)
{
    const char *name = scratch_printf("%s/rank%d", root_directory, job.rank);
    int fd = open(name, O_WRONLY | O_CREAT, 0600);
    if (fd < 0 || close(fd) != 0 || unlink(name) != 0)
        fail_with_errno(errno);
}

void workdir_create(void)
{
    if (job.rank == 0)
        create_root_directory();
    require_no_failure();
    job_broadcast(root_directory, sizeof root_directory, 0);
    if (wait_for_root_directory())
        try_writing();
    else
        fail("the directory '%s' is not shared: %s cannot see what rank 0 made in it",
             options.directory, job.host);
}

static int allow_removal(const char *name, const struct stat *status, int kind, struct FTW *walk)
{
    (void)walk;
    if (kind == FTW_D && !(status->st_mode & S_IWUSR))
        chmod(name, S_IRWXU);
    return 0;
}

static int remove_entry(const char *name, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(name);
    return 0;
}

static bool remove_tree(const char *name)
{
    nftw(name, allow_removal, WALK_DESCRIPTORS, FTW_PHYS);
    nftw(name, remove_entry, WALK_DESCRIPTORS, FTW_PHYS | FTW_DEPTH);
    return access(name, F_OK) != 0;
}

/* No name is used twice, so that no node has anything cached about a check's files. */
void workdir_renew(void)
{
    barrier();
    if (job.rank == 0)
        remove_tree(get_path(""));
    sequence_number++;
    if (job.rank == 0)
        mkdir(get_path(""), S_IRWXU);
    barrier();
}

bool workdir_remove(void)
{
    /* A network filesystem may keep a file for a moment after its last close. */
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!*root_directory || remove_tree(root_directory))
            return true;
        usleep(PAUSE_MICROSECONDS);
    }
    fprintf(stderr, "brio-conform: could not remove %s\n", root_directory);
    return false;
}
