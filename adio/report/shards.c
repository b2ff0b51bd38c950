/* shards.c - a report's records from many writers, in one file for each node. */
#include "adio/report/shards.h"
#include "adio/base/error.h"
#include "adio/base/libc_hook.h"
#include "adio/report/append.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *concatenate(const char *first, const char *second, const char *third)
{
    char *text;
    return asprintf(&text, "%s%s%s", first, second, third) < 0 ? NULL : text;
}

static char *format_directory(const char *report_path)
{
    return concatenate(report_path, ".brio-shards", "");
}

/*
 * The report must be a regular file, unlike /dev/stderr. A directory of another user's could
 * redirect the records. The shards of a private report are private.
 */
static bool make_directory(const char *directory, const char *report_path, int flags)
{
    struct stat status;
    bool has_report = lstat(report_path, &status) == 0;
    if (has_report ? !S_ISREG(status.st_mode) : !(flags & O_CREAT))
        return false;
    mode_t mode = has_report && !(status.st_mode & S_IROTH) ? 0700 : 0755;
    if (lstat(directory, &status) < 0 &&
        ((mkdir(directory, mode) < 0 && errno != EEXIST) || lstat(directory, &status) < 0))
        return false;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

/* A merge renames a shard before it reads it. So if the name remains, the line will be merged. */
static bool append_to_shard(const char *path, const char *line)
{
    int fd = (int)TEMP_FAILURE_RETRY(
        open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
    if (fd < 0)
        return false;
    int errnum = write_string(fd, line);
    return close(fd) == 0 && !errnum && access(path, F_OK) == 0;
}

bool shards_append_line(const char *report_path, int flags, const char *job_id, const char *line)
{
    char *directory = format_directory(report_path), *path;
    bool is_stored = false;
    ENTER_INTERNAL_SCOPE();
    if (directory && make_directory(directory, report_path, flags) &&
        asprintf(&path, "%s/%s@%s", directory, job_id, error_get_host_name()) >= 0) {
        is_stored = append_to_shard(path, line);
        free(path);
    }
    free(directory);
    return is_stored;
}

void shards_visit(const char *report_path, const char *job_id, shard_visitor *visit, void *state)
{
    struct dirent **entries = NULL;
    char *directory = format_directory(report_path);
    size_t id_length = job_id ? strlen(job_id) : 0;
    int count = directory ? scandir(directory, &entries, NULL, versionsort) : 0;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        bool matches = job_id ? strncmp(name, job_id, id_length) == 0 && name[id_length] == '@'
                              : strchr(name, '@') != NULL;
        char *path = matches ? concatenate(directory, "/", name) : NULL;
        if (path)
            visit(path, state);
        free(path);
        free(entries[i]);
    }
    free(entries);
    free(directory);
}

struct merge {
    const char *report_path;
    int flags;
};

static void merge_shard(const char *path, void *state)
{
    const struct merge *merge = state;
    char *renamed = concatenate(path, ".merging", ""), *text = NULL;
    size_t capacity = 0;
    FILE *in = renamed && rename(path, renamed) == 0 ? fopen(renamed, "re") : NULL;
    if (in) {
        ssize_t length = getdelim(&text, &capacity, '\0', in);
        bool is_merged = feof(in) && (length <= 0 || append_line(merge->report_path, merge->flags,
                                                                 text, NULL) == 0);
        (void)fclose(in);
        if (is_merged)
            (void)unlink(renamed);
    }
    free(text);
    free(renamed);
}

void shards_merge(const char *report_path, int flags, const char *job_id)
{
    ENTER_INTERNAL_SCOPE();
    shards_visit(report_path, job_id, merge_shard, &(struct merge){report_path, flags});
    char *directory = format_directory(report_path);
    if (directory)
        (void)rmdir(directory); /* fails while it has another job's shards */
    free(directory);
}
