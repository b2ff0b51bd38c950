/* choose.c - the driver for a prefix, a hint or a filesystem's type. */
#include "adio/drivers/choose.h"
#include "adio/drivers/client_cache.h"
#include "adio/drivers/load.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct prefix {
    const char *text, *uppercase, *driver;
} prefixes[] = {
    {"ufs", "UFS", "generic"},
    {"nfs", "NFS", "nfs"},
    {"xfs", "XFS", "generic"},
    {"lustre", "LUSTRE", "lustre"},
    {"gpfs", "GPFS", "gpfs"},
    {"beegfs", "BEEGFS", "beegfs"},
    {"ceph", "CEPH", "ceph"},
    {"panfs", "PANFS", "generic"},
    {"testfs", "TESTFS", "generic"},
    {"pvfs2", "PVFS2", "scalable"},
    {"ime", "IME", "scalable"},
    {"daos", "DAOS", "failsafe"}, /* these two are reached through FUSE */
    {"quobyte", "QUOBYTE", "failsafe"},
};

static const struct built_in {
    const struct adio_driver *driver;
    const char *romio_type;
    const struct adio_driver *cached; /* takes its place between nodes whose clients cache */
} built_ins[] = {
    {&adio_generic, "UFS", NULL},
    {&adio_nfs, "NFS", NULL},
    {&adio_scalable, "UFS", &adio_scalable_cached},
    {&adio_failsafe, "UFS", NULL},
    {&adio_lustre, "LUSTRE", NULL},
    {&adio_gpfs, "GPFS", NULL},
    {&adio_beegfs, "BEEGFS", &adio_beegfs_cached},
    {&adio_ceph, "CEPH", &adio_ceph_cached},
};

static const struct prefix *find_prefix(const char *text)
{
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strcmp(text, prefixes[i].text) == 0 || strcmp(text, prefixes[i].uppercase) == 0)
            return &prefixes[i];
    return NULL;
}

static const struct built_in *find_built_in(const char *name)
{
    for (size_t i = 0; i < sizeof built_ins / sizeof *built_ins; i++)
        if (strcmp(name, built_ins[i].driver->name) == 0)
            return &built_ins[i];
    return NULL;
}

bool driver_is_built_in(const char *name)
{
    return find_built_in(name);
}

/* Copies the text before the first colon, if it is a known prefix. */
static bool parse_prefix(const char *text, char prefix[DRIVER_NAME_SIZE])
{
    size_t length = strcspn(text, ":");
    if (length >= DRIVER_NAME_SIZE)
        return false;
    memcpy(prefix, text, length);
    if (!find_prefix(prefix) && !driver_is_installed(prefix))
        memset(prefix, 0, length);
    return *prefix;
}

const char *strip_prefix(const char *name, struct driver_names *names)
{
    const char *colon = strchr(name, ':'), *forced = getenv("ROMIO_FSTYPE_FORCE");
    memset(names, 0, sizeof *names);
    if (forced)
        (void)parse_prefix(forced, names->forced);
    return colon && parse_prefix(name, names->prefix) ? colon + 1 : name;
}

static const char *get_prefix_driver(const char *text)
{
    const struct prefix *prefix = find_prefix(text);
    return prefix ? prefix->driver : text;
}

static const char *choose_name(const struct driver_names *names, const char *by_type,
                               bool several_nodes, const char **reason)
{
    if (*names->prefix) {
        *reason = "the name's prefix";
        return get_prefix_driver(names->prefix);
    }
    if (*names->hint) {
        *reason = "the hint brio_driver";
        return names->hint;
    }
    if (*names->forced) {
        *reason = "ROMIO_FSTYPE_FORCE";
        return get_prefix_driver(names->forced);
    }
    bool one_cache = !several_nodes && strcmp(by_type, "failsafe") == 0;
    *reason = one_cache ? "the filesystem's type, on one node (failsafe on several)"
                        : "the filesystem's type";
    return one_cache ? "generic" : by_type;
}

/* BeeGFS's and OrangeFS's clients cache. Of CephFS's, only the kernel's own is coherent. */
static bool has_noncoherent_clients(const struct built_in *built_in,
                                    const struct filesystem *filesystem)
{
    if (built_in->driver == &adio_scalable)
        return filesystem->magic == ORANGEFS_MAGIC;
    if (built_in->driver == &adio_ceph)
        return filesystem->magic != CEPH_MAGIC || (filesystem->traits & ADIO_DAEMON);
    return built_in->cached;
}

/* A driver that bypasses the page cache must also handle the caches of a FUSE daemon. */
static void choose_fuse_variant(struct choice *choice, unsigned traits)
{
    if (choice->driver->start != client_cache_start || !(traits & ADIO_DAEMON))
        return;
    if (traits & ADIO_GLUSTERFS)
        choice->driver = &adio_glusterfs;
    else
        choice->driver = choice->driver == &adio_ceph_cached ? &adio_ceph_fuse : &adio_fuse;
    choice->variant = traits & ADIO_GLUSTERFS ? "glusterfs" : "fuse";
}

struct choice choose_driver(const struct driver_names *names, const struct filesystem *filesystem,
                            bool several_nodes, struct error *error)
{
    struct choice choice = {.overridden = *names->prefix || *names->hint || *names->forced};
    const char *name = choose_name(names, filesystem_type(filesystem->magic)->driver, several_nodes,
                                   &choice.reason);
    const struct built_in *built_in = find_built_in(name);
    if (!built_in) {
        choice.loaded = true;
        choice.driver = driver_load(name, error);
        choice.driver = choice.driver ? choice.driver : &adio_generic;
        (void)snprintf(choice.romio_type, sizeof choice.romio_type, "UFS: the driver %s", name);
        return choice;
    }
    bool cached = several_nodes && has_noncoherent_clients(built_in, filesystem);
    choice.driver = cached ? built_in->cached : built_in->driver;
    choice.variant = cached ? "cached" : NULL;
    choose_fuse_variant(&choice, filesystem->traits);
    (void)stpcpy(stpcpy(stpcpy(stpcpy(choice.romio_type, built_in->romio_type), ": Brio's "), name),
                 " driver");
    return choice;
}
