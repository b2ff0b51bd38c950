/* target.c - what is under test: the mount, the MPI-IO library and its driver. */
#include "tools/conform/target.h"
#include "adio/drivers/mount.h"
#include "brio.h"
#include "tools/conform/calls.h"
#include "tools/conform/expect.h"
#include "tools/conform/scratch.h"
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

struct target target = {.filesystem = "unknown filesystem"};

static bool is_under_mount_point(const char *directory, const char *mount_point)
{
    size_t length = strlen(mount_point);
    return strncmp(directory, mount_point, length) == 0 &&
           (length == 1 || directory[length] == '/' || directory[length] == '\0');
}

/* The innermost mount counts, and of several at one mount point the last. */
static void find_mount(void)
{
    char directory[PATH_MAX];
    size_t max_length = 0;
    FILE *table = realpath(options.directory, directory) ? setmntent("/proc/mounts", "r") : NULL;
    if (!table)
        return;
    for (const struct mntent *mount; (mount = getmntent(table));) {
        if (!is_under_mount_point(directory, mount->mnt_dir) || strlen(mount->mnt_dir) < max_length)
            continue;
        max_length = strlen(mount->mnt_dir);
        snprintf(target.filesystem, sizeof target.filesystem, "%s", mount->mnt_type);
        snprintf(target.mount_options, sizeof target.mount_options, "%s", mount->mnt_opts);
        target.local_locks = mount_has_local_locks(mount);
    }
    endmntent(table);
}

static void describe_library(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    /* MPICH says "MPICH Version:", then blanks and the number. */
    char *padding = strstr(version, " Version:");
    const char *number = padding ? padding + strcspn(padding, "0123456789") : "";
    if (padding)
        *padding = '\0';
    snprintf(target.library, sizeof target.library, "%s%.20s %s %.60s%s%.20s",
             options.builtin ? "the MPI-IO" : "Brio ", options.builtin ? "" : brio_version(),
             options.builtin ? "of" : "on", version, padding ? " " : "", number);
}

void target_describe(void)
{
    struct utsname system;
    if (uname(&system) == 0)
        snprintf(target.kernel, sizeof target.kernel, "%s %s %s", system.sysname, system.release,
                 system.machine);
    find_mount();
    describe_library();
    if (options.driver) /* known even if no file can be opened */
        snprintf(target.driver, sizeof target.driver, "%s", options.driver);
    target.nfs = strncmp(target.filesystem, "nfs", 3) == 0;
    target.gluster = strstr(target.filesystem, "gluster") != NULL;
}

static void record_hints(MPI_File file)
{
    char key[MPI_MAX_INFO_KEY + 1];
    const char *all = "";
    MPI_Info info = MPI_INFO_NULL;
    int keys = 0;
    OK(MPI_File_get_info(file, &info));
    if (info == MPI_INFO_NULL)
        return;
    OK(MPI_Info_get_nkeys(info, &keys));
    for (int i = 0; i < keys; i++) {
        OK(MPI_Info_get_nthkey(info, i, key));
        if (strcmp(key, "filename") != 0)
            all = scratch_printf("%s %s=%s", all, key, get_hint(file, key));
    }
    OK(MPI_Info_free(&info));
    snprintf(target.hints, sizeof target.hints, "%s", all);
}

void target_identify(void)
{
    MPI_File file = open_file("f", NEW_FILE);
    snprintf(target.driver, sizeof target.driver, "%s", get_hint(file, "brio_driver"));
    record_hints(file);
    expect_text("brio_version in MPI_File_get_info", options.builtin ? "" : brio_version(),
                get_hint(file, "brio_version"));
    if (options.driver && strcasecmp(options.driver, target.driver) != 0)
        fail("expected the driver '%s', got '%s'", options.driver, target.driver);
    close_file(file);
}

/* Of another library or a loadable driver nothing is known, so the other checks must test it. */
bool target_tolerates(const struct weakness *weakness)
{
    char word[DRIVER_NAME_SIZE + 2];
    if (options.builtin || (weakness->is_tolerated_with_local_lock && target.local_locks))
        return true;
    /* The ceph driver through FUSE, and scalable on OrangeFS, take the precautions of failsafe. */
    bool ceph_fuse = strcmp(target.driver, "ceph") == 0 && strstr(target.filesystem, "fuse");
    bool orangefs =
        strcmp(target.driver, "scalable") == 0 && strcmp(target.filesystem, "pvfs2") == 0;
    snprintf(word, sizeof word, " %s ", ceph_fuse || orangefs ? "failsafe" : target.driver);
    return !weakness->affects_all_drivers &&
           !(weakness->affected_drivers && strstr(weakness->affected_drivers, word));
}
