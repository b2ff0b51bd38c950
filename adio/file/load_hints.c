/* load_hints.c - select the sections of brio.conf for a file, and order the sources of hints. */
#include "adio/file/load_hints.h"
#include "adio/hints/site_defaults.h"
#include "adio/hints/table.h"
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* GlusterFS has no type of its own in statfs. */
static const char glusterfs[] = "glusterfs";

/* Maps the names in mount(8) and the products' names to those of filesystem_name. */
static const char *get_canonical_type(const char *name)
{
    static const char *const aliases[][2] = {{"nfs4", "nfs"},
                                             {"ext2", "ext4"},
                                             {"ext3", "ext4"},
                                             {"cephfs", "ceph"},
                                             {"fuse.ceph-fuse", "ceph"},
                                             {"orangefs", "pvfs2"},
                                             {"gluster", glusterfs},
                                             {"fuse.glusterfs", glusterfs}};
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++)
        if (strcmp(name, aliases[i][0]) == 0)
            return aliases[i][1];
    return name;
}

bool is_filesystem_section_name(const char *name)
{
    name = get_canonical_type(name);
    return strcmp(name, glusterfs) == 0 || filesystem_is_type_name(name);
}

static bool has_type(const struct filesystem *filesystem, const char *name)
{
    return strcmp(get_canonical_type(name),
                  filesystem->traits & ADIO_GLUSTERFS ? glusterfs : filesystem_name(filesystem)) ==
           0;
}

/*
 * Returns the file's absolute path without symbolic links or, for a new file, that of the directory
 * in which it would be created. Returns NULL with errno set if there is no such directory.
 */
static char *resolve_path(const struct hint_target *target)
{
    if (target->filesystem->has_file)
        return realpath(target->path, NULL);
    char *path = malloc(PATH_MAX);
    if (!path)
        return NULL;
    if (target->filesystem->has_link)
        follow_links((struct adio_name){AT_FDCWD, target->path}, path);
    else
        (void)snprintf(path, PATH_MAX, "%s", target->path);
    char *resolved = realpath(dirname(path), NULL);
    free(path); /* preserves errno */
    return resolved;
}

static void apply_section(struct hints *hints, const struct site_section *section,
                          int *line_numbers)
{
    for (int hint = 0; line_numbers && hint < HINT_COUNT; hint++)
        if (section->hints.source[hint] > hints->source[hint])
            line_numbers[hint] = section->hint_line_numbers[hint];
    hints_merge(hints, &section->hints);
}

/* A fault in the file never fails an open, since the job's user cannot repair it. */
static void load_site_defaults(struct hints *hints, const struct hint_target *target,
                               struct error *error)
{
    const struct site_defaults *defaults = site_defaults_load(NULL);
    const struct site_section *section = defaults ? defaults->sections : NULL;
    bool has_path_sections = section && section->kind == SECTION_PATH;
    char *resolved = has_path_sections ? resolve_path(target) : NULL;
    if (!defaults || (has_path_sections && !resolved && errno == ENOMEM)) {
        error_no_memory(error);
        return;
    }
    const char *path = site_defaults_get_path();
    const char *variable = getenv("BRIO_CONFIG"); /* only the default file is optional */
    if (defaults->errnum && (defaults->errnum != ENOENT || (variable && *variable)))
        hints_record_ignored(hints, path, strlen(path));
    for (; section; section = section->next)
        if (section->kind == SECTION_GLOBAL ||
            (section->kind == SECTION_FILESYSTEM && has_type(target->filesystem, section->name)) ||
            (section->kind == SECTION_PATH && resolved && site_section_contains(section, resolved)))
            apply_section(hints, section, target->site_line_numbers);
    free(resolved);
}

/* Among files the first value wins: the user's ROMIO_HINTS, brio.conf, then /etc/romio-hints. */
int load_external_hints(struct hints *hints, const struct hint_target *target, struct error *error)
{
    hints_load_patterns(hints, target->name, target->path);
    bool has_user_file = hints_load_user_file(hints, error);
    load_site_defaults(hints, target, error);
    if (!has_user_file)
        hints_load_system_file(hints, error);
    hints_load_variables(hints);
    return error->class;
}
