/* scenario.c - run a suite of checks that need a testbed's special conditions. */
#include "test/testbeds/scenario.h"
#include "brio.h"
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

const char *driver;
static const char *base_directory;
static const char *directory;

char *get_path(const char *name)
{
    return scratch_printf("%s/%s", directory, name);
}

const char *list_directory(void)
{
    struct dirent **entries = NULL;
    const char *names = "";
    int count = scandir(directory, &entries, NULL, alphasort);
    POSIX(count >= 0);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            names = scratch_printf("%s%s ", names, name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

static void expect_hint(MPI_Info info, const char *key, const char *expected)
{
    char value[64] = "";
    int is_found;
    MPI_Info_get(info, key, sizeof value - 1, value, &is_found);
    expect_text(key, expected, value);
}

int try_open(const char *name, int amode, const char *hint, MPI_File *file)
{
    const bool is_forced = strcmp(driver, "automatic") != 0;
    MPI_Info info;
    MPI_Info_create(&info);
    if (is_forced)
        MPI_Info_set(info, "brio_driver", driver);
    if (hint)
        MPI_Info_set(info, hint, "true");
    barrier();
    int code = MPI_File_open(MPI_COMM_WORLD, get_path(name), amode, info, file);
    MPI_Info_free(&info);
    if (code != MPI_SUCCESS)
        return code;
    MPI_File_get_info(*file, &info);
    expect_hint(info, "brio_version", BRIO_VERSION);
    if (is_forced)
        expect_hint(info, "brio_driver", driver);
    MPI_Info_free(&info);
    return code;
}

MPI_File open_or_fail(const char *name, int amode, const char *hint)
{
    MPI_File file = MPI_FILE_NULL;
    OK(try_open(name, amode, hint, &file));
    require_no_failure();
    return file;
}

int *set_interleaved_view(MPI_File file, int count)
{
    MPI_Datatype filetype;
    MPI_Type_create_resized(MPI_INT, 0, job.ranks * (MPI_Aint)sizeof(int), &filetype);
    MPI_Type_commit(&filetype);
    OK(MPI_File_set_view(file, job.rank * (MPI_Offset)sizeof(int), MPI_INT, filetype, "native",
                         MPI_INFO_NULL));
    MPI_Type_free(&filetype);
    return make_ints(count, job.rank, job.ranks);
}

void store_sequence(const char *name, int count)
{
    const size_t size = (size_t)count * sizeof(int);
    int fd = open(get_path(name), O_WRONLY | O_CREAT, 0600);
    POSIX(write(fd, make_ints(count, 0, 1), size) == (ssize_t)size && close(fd) == 0);
}

void expect_sequence(const char *name, int count)
{
    const size_t size = (size_t)count * sizeof(int);
    int *is_found = scratch_alloc(size + 1), fd = open(get_path(name), O_RDONLY);
    if (!POSIX(fd >= 0))
        return;
    expect_equal("size of the file", (long long)size, read(fd, is_found, size + 1));
    expect_ints("file", make_ints(count, 0, 1), is_found, count);
    close(fd);
}

/* A server may free the space of the last check's files only some seconds later. */
static bool make_directory(void)
{
    for (int attempt_count = 0; mkdir(directory, 0700) != 0; attempt_count++) {
        if (errno != ENOSPC || attempt_count == 300)
            return errno == EEXIST;
        (void)usleep(100000);
    }
    return true;
}

static bool run_check(const struct check *check)
{
    directory = scratch_printf("%s/%s-%s", base_directory, check->name, driver);
    begin_serial_section();
    if (!make_directory())
        MPI_Abort(MPI_COMM_WORLD, 2);
    end_serial_section();
    struct check_status answer = check_run(check);
    scratch_release();
    if (job.rank == 0)
        printf("%-5s %s, %s driver %s\n",
               (const char *[]){"ok", "skip", "?", "FAIL"}[answer.outcome], check->name, driver,
               answer.detail);
    fflush(stdout);
    return answer.outcome != FAILED;
}

static const struct check *find_suite(const char *name)
{
    if (strcmp(name, "unshared") == 0)
        return unshared_checks;
    if (strcmp(name, "shared") == 0)
        return shared_checks;
    if (strcmp(name, "lustre") == 0)
        return lustre_checks;
    if (strcmp(name, "mounts") == 0)
        return mount_checks;
    if (strcmp(name, "connect") == 0)
        return connect_checks;
    if (strcmp(name, "locks") == 0)
        return lock_checks;
    if (strcmp(name, "flushes") == 0)
        return flush_checks;
    if (strcmp(name, "growth") == 0)
        return growth_checks;
    if (strcmp(name, "own-writes") == 0)
        return own_write_checks;
    if (strcmp(name, "caches") == 0)
        return cache_checks;
    return strcmp(name, "full-disk") == 0 ? full_disk_checks : NULL;
}

int main(int argc, char **argv)
{
    const struct check *checks = argc > 3 ? find_suite(argv[1]) : NULL;
    bool all_pass = true;
    if (!checks) {
        fputs(
            "usage: scenario unshared|shared|mounts|caches|connect|flushes|growth|locks|full-disk|"
            "own-writes|lustre DIR DRIVER...\n",
            stderr);
        return 2;
    }
    base_directory = argv[2];
    job_start(false);
    for (int i = 3; i < argc; i++) {
        driver = argv[i];
        for (const struct check *check = checks; check->name; check++)
            all_pass &= run_check(check);
    }
    job_end();
    return !all_pass;
}
