/* preload.c - find this installation's library, and name it in LD_PRELOAD. */
#include "tools/command/command.h"
#include <dirent.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char soname[] = "libbrio.so.1";

/* The directory is resolved, but the file keeps its soname, which an upgrade preserves. */
static bool find_library_in(const char *bin, const char *relative, char *library)
{
    char concatenated[PATH_MAX], directory[PATH_MAX];
    return snprintf(concatenated, PATH_MAX, "%s/%s", bin, relative) < PATH_MAX &&
           realpath(concatenated, directory) &&
           snprintf(library, PATH_MAX, "%s/%s", directory, soname) < PATH_MAX &&
           access(library, R_OK) == 0;
}

const char *find_library(void)
{
    static const char in_build_tree[] = "../.libs";
    static char library[PATH_MAX];
    char bin[PATH_MAX];
    if (!realpath("/proc/self/exe", bin))
        return NULL;
    bin[strlen(bin) - strlen(basename(bin))] = '\0';
    bool found = find_library_in(bin, in_build_tree, library) ||
                 find_library_in(bin, BRIO_BIN_TO_LIB, library);
    return found ? library : NULL;
}

void append_to_variable(const char *name, char separator, const char *item)
{
    const char *old_value = getenv(name);
    char *concatenated = NULL;
    if (old_value && *old_value &&
        asprintf(&concatenated, "%s%c%s", old_value, separator, item) < 0)
        errx(EXIT_CANNOT_PRELOAD, "out of memory");
    if (setenv(name, concatenated ? concatenated : item, 1) < 0)
        err(EXIT_CANNOT_PRELOAD, "cannot set %s", name);
    free(concatenated);
}

static int get_directory_length(const char *library)
{
    return (int)(strlen(library) - sizeof soname);
}

/* LD_PRELOAD cannot contain a space, but LD_LIBRARY_PATH can. The loader takes the first match. */
static void prepend_library_path(const char *library)
{
    const char *old_value = getenv("LD_LIBRARY_PATH");
    int length = get_directory_length(library);
    char *path;
    if (asprintf(&path, "%.*s%s%s", length, library, old_value && *old_value ? ":" : "",
                 old_value ? old_value : "") < 0 ||
        setenv("LD_LIBRARY_PATH", path, 1) < 0)
        errx(EXIT_CANNOT_PRELOAD, "out of memory");
    free(path);
}

/* A module or an outer `brio run` may have preloaded a Brio, and two must not be loaded. */
static void remove_other_preloads(void)
{
    const char *old_value = getenv("LD_PRELOAD");
    if (!old_value || !strstr(old_value, soname))
        return;
    char *list = strdup(old_value), *rest = list;
    if (!list || unsetenv("LD_PRELOAD") < 0)
        errx(EXIT_CANNOT_PRELOAD, "out of memory");
    for (const char *item; (item = strsep(&rest, " :"));)
        if (*item && !strstr(basename(item), soname))
            append_to_variable("LD_PRELOAD", ':', item);
    free(list);
}

void print_installed_builds(const char *label)
{
    const char *library = find_library();
    char directory[PATH_MAX];
    struct dirent **builds;
    if (!library)
        return;
    (void)snprintf(directory, sizeof directory, "%.*s/brio", get_directory_length(library),
                   library);
    int count = scandir(directory, &builds, NULL, versionsort), printed_count = 0;
    for (int i = 0; i < count; i++) {
        if (strchr(builds[i]->d_name, '-'))
            printf("%s%s", printed_count++ ? ", " : label, builds[i]->d_name);
        free(builds[i]);
    }
    if (count >= 0)
        free(builds);
    printf("%s\n", printed_count ? "" : "no build is installed beside the library");
}

void preload_library(void)
{
    const char *library = find_library();
    if (!library)
        errx(EXIT_CANNOT_PRELOAD,
             "cannot find " BRIO_BIN_TO_LIB "/%s from this command's directory", soname);
    bool has_spaces = strchr(library, ' ');
    if (strpbrk(library, has_spaces ? ":;" : ":"))
        errx(EXIT_CANNOT_PRELOAD, "cannot preload %s: the loader would split that path", library);
    if (has_spaces)
        prepend_library_path(library);

    remove_other_preloads();
    /* Last, so that a profiler or a sanitizer that is already there stays in front of Brio. */
    append_to_variable("LD_PRELOAD", ':', has_spaces ? soname : library);
}
