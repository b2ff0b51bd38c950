/*
 * lustre_layout.c - set and read a Lustre file's striping.
 *
 * The structures are those of Lustre's lustre_user.h, written out so that the build needs no
 * Lustre. A layout is set by an ioctl, since the attribute lustre.lov takes a first target of 0 for
 * "any". It is read through that attribute, since the ioctl for reading takes no buffer length.
 */
#include "adio/drivers/lustre_layout.h"
#include "adio/base/arithmetic.h"
#include "adio/drivers/mount.h"
#include "adio/drivers/posix.h"
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ATTRIBUTE "lustre.lov"
#define SET_LAYOUT _IOW('f', 154, long)
#define GET_TARGET_COUNT _IOR('f', 168, long)

enum {
    MAGIC_PLAIN = 0x0BD10BD0,
    MAGIC_POOL = 0x0BD30BD0,        /* a plain layout, and then a pool's name */
    MAGIC_TARGET_LIST = 0x0BD50BD0, /* as MAGIC_POOL, and then the requested targets */
    MAGIC_PROGRESSIVE = 0x0BD60BD0,
    MAGIC_SELF_EXTENDING = 0x0BD80BD0, /* as MAGIC_PROGRESSIVE */
    PATTERN_STRIPED = 0x1,
    PATTERN_ON_METADATA_SERVER = 0x100,
    PATTERN_OVERSTRIPED = 0x201,
    PART_HAS_OBJECTS = 0x10,
    PART_IS_EXTENSION = 0x40, /* space for the previous part to grow; its unit is no stripe size */
    PART_IS_PARITY = 0x80,
    ALL_TARGETS = 0xffff,
    ANY_TARGET = 0xffff,
    POOL_NAME_SIZE = 16,
    MAX_STRIPES = 2000,
    UNIT_MULTIPLE = 64 * 1024,
    DEFAULT_UNIT_BYTES = 1024 * 1024,
    MAX_LAYOUT_BYTES = 64 * 1024,
    DELAY_OBJECTS = O_NOCTTY | O_ASYNC /* Lustre's O_LOV_DELAY_CREATE */
};

struct plain_layout {
    uint32_t magic, pattern;
    uint8_t id[16];
    uint32_t unit;
    uint16_t count, first;
};

/* With MAGIC_PLAIN, `pool` is empty and Lustre does not read it. */
struct layout_request {
    struct plain_layout plain;
    char pool[POOL_NAME_SIZE];
};

struct stripe_object {
    uint8_t id[20];
    uint32_t target;
};

struct progressive_layout {
    uint32_t magic, size, generation;
    uint16_t flags, parts;
    uint8_t rest[16];
};

struct layout_part {
    uint32_t id, flags;
    uint64_t start, end;
    uint32_t offset; /* of its plain layout */
    uint8_t rest[20];
};

/* An attribute's value. */
struct layout_create_bytes {
    size_t size;
    char bytes[MAX_LAYOUT_BYTES];
};

static int get_layout(int fd, struct layout_create_bytes *layout)
{
    ssize_t size;
    int error = ERRNO_OF(size = fgetxattr(fd, ATTRIBUTE, layout->bytes, sizeof layout->bytes));
    layout->size = error ? 0 : (size_t)size;
    return error;
}

static bool read_at(const struct layout_create_bytes *layout, size_t offset, void *field,
                    size_t size)
{
    bool fits = offset <= layout->size && size <= layout->size - offset;
    if (fits)
        memcpy(field, layout->bytes + offset, size);
    return fits;
}

/* The filesystem's number of storage targets, or 0. */
static int count_targets(int directory)
{
    union {
        uint32_t count;
        long padding; /* the size in the ioctl's number */
    } reply = {.padding = 0};
    return ERRNO_OF(ioctl(directory, GET_TARGET_COUNT, &reply))
               ? 0
               : (int)min64(reply.count, MAX_STRIPES);
}

static int count_parent_targets(struct adio_name name)
{
    int directory, count = 0;
    if (posix_open_parent(name, &directory) == 0) {
        count = count_targets(directory);
        (void)close(directory);
    }
    return count;
}

/* Only the list of a layout's objects has their targets; `first` holds something else by then. */
static void read_targets(const struct layout_create_bytes *layout, size_t offset,
                         struct adio_striping *striping)
{
    uint64_t *seen = calloc((UINT16_MAX + 1) / 64, sizeof *seen);
    struct stripe_object object;
    for (int i = 0; seen && i < striping->count; i++, offset += sizeof object) {
        if (!read_at(layout, offset, &object, sizeof object) || object.target > UINT16_MAX)
            break;
        if (i == 0)
            striping->first = (int)object.target;
        striping->targets += !(seen[object.target / 64] >> object.target % 64 & 1);
        seen[object.target / 64] |= (uint64_t)1 << object.target % 64;
    }
    free(seen);
}

/* A layout without objects holds only what was requested. Its count is then -1 for all targets. */
static bool read_plain_layout(const struct layout_create_bytes *layout, size_t offset,
                              bool has_objects, struct adio_striping *striping)
{
    struct plain_layout plain;
    if (!read_at(layout, offset, &plain, sizeof plain) ||
        (plain.magic != MAGIC_PLAIN && plain.magic != MAGIC_POOL))
        return false;
    *striping = (struct adio_striping){.unit = plain.unit ? plain.unit : DEFAULT_UNIT_BYTES,
                                       .count = plain.count > MAX_STRIPES ? -1 : plain.count,
                                       .first = -1,
                                       .dealing = ADIO_DEAL_CYCLIC,
                                       .locks_ahead = true};
    offset += sizeof plain + (plain.magic == MAGIC_POOL ? POOL_NAME_SIZE : 0);
    if (has_objects && !(plain.pattern & PATTERN_ON_METADATA_SERVER))
        read_targets(layout, offset, striping);
    striping->count += striping->count == 0;
    return true;
}

/* Returns the number of components; 0 unless the layout is composite. */
static size_t count_components(const struct layout_create_bytes *layout)
{
    struct progressive_layout header;
    bool is_composite = read_at(layout, 0, &header, sizeof header) &&
                        (header.magic == MAGIC_PROGRESSIVE || header.magic == MAGIC_SELF_EXTENDING);
    return is_composite ? header.parts : 0;
}

static bool read_component(const struct layout_create_bytes *layout, size_t index,
                           struct layout_part *part)
{
    return read_at(layout, sizeof(struct progressive_layout) + index * sizeof *part, part,
                   sizeof *part);
}

static bool is_data_on_mdt(const struct layout_create_bytes *layout, const struct layout_part *part)
{
    struct plain_layout plain;
    return read_at(layout, part->offset, &plain, sizeof plain) &&
           (plain.pattern & PATTERN_ON_METADATA_SERVER);
}

/* Most bytes lie in the last part that has been written. In an empty file they will in the last. */
static bool read_progressive(const struct layout_create_bytes *layout, bool empty,
                             struct adio_striping *striping)
{
    struct layout_part part, chosen = {0};
    size_t component_count = count_components(layout);
    for (size_t i = 0; i < component_count; i++) {
        if (!read_component(layout, i, &part))
            return false;
        if (i == 0 || (part.flags & PART_HAS_OBJECTS) ||
            (empty && !(part.flags & PART_IS_EXTENSION)))
            chosen = part;
    }
    if (!read_plain_layout(layout, chosen.offset, chosen.flags & PART_HAS_OBJECTS, striping))
        return false;
    striping->varies = component_count > 1;
    return true;
}

int lustre_read_layout(int fd, struct adio_name name, struct adio_striping *striping)
{
    int64_t size = 0;
    struct layout_create_bytes *layout = malloc(sizeof *layout);
    int error = layout ? get_layout(fd, layout) : ENOMEM;
    if (!error && !read_plain_layout(layout, 0, true, striping) &&
        !(error = posix_size(&(struct adio_handle){.fd = fd}, &size)) &&
        !read_progressive(layout, size == 0, striping))
        error = EPROTO;
    free(layout);
    if (!error && striping->count < 0)
        striping->count = (int)max64(count_parent_targets(name), 1);
    return error;
}

/* What a directory's new files get. In `request`, 0 and ANY_TARGET stand for an unset field. */
struct default_layout {
    int error; /* of reading it; ENODATA if there is none */
    bool is_composite;
    struct layout_request request; /* of a composite layout, the last component with OST data */
};

static bool read_request(const struct layout_create_bytes *layout, size_t offset,
                         struct layout_request *request)
{
    struct layout_request found = {0};
    if (!read_at(layout, offset, &found.plain, sizeof found.plain))
        return false;
    bool has_pool = found.plain.magic == MAGIC_POOL || found.plain.magic == MAGIC_TARGET_LIST;
    if (has_pool ? !read_at(layout, offset, &found, sizeof found)
                 : found.plain.magic != MAGIC_PLAIN)
        return false;
    *request = found;
    return true;
}

static struct default_layout read_default_layout(int directory)
{
    struct layout_part part;
    struct layout_create_bytes *layout = malloc(sizeof *layout);
    struct default_layout result = {.error = layout ? get_layout(directory, layout) : ENOMEM,
                                    .request.plain.first = ANY_TARGET};
    if (!result.error && !read_request(layout, 0, &result.request)) {
        result.is_composite = true;
        for (size_t i = 0; i < count_components(layout) && read_component(layout, i, &part); i++)
            if (!(part.flags & (PART_IS_EXTENSION | PART_IS_PARITY)) &&
                !is_data_on_mdt(layout, &part))
                (void)read_request(layout, part.offset, &result.request);
    }
    free(layout);
    return result;
}

static struct default_layout read_mount_layout(struct adio_name name)
{
    struct mount mount;
    int fd;
    if (name.directory != AT_FDCWD || !mount_find_parent(name.path, &mount) ||
        posix_open_name((struct adio_name){AT_FDCWD, mount.point}, O_RDONLY, 0, &fd))
        return (struct default_layout){.error = ENOENT};
    struct default_layout result = read_default_layout(fd);
    (void)close(fd);
    return result;
}

/*
 * Whether the directory has an explicit layout for new files. A directory without one may show that
 * of the whole filesystem, which counts as explicit unless it is a single stripe.
 */
static bool has_explicit_layout(const struct default_layout *parent, struct adio_name name)
{
    const struct plain_layout *plain = &parent->request.plain;
    if (parent->error)
        return parent->error != ENODATA;
    if (parent->is_composite || plain->magic != MAGIC_PLAIN || plain->count > 1)
        return true;
    struct default_layout root = read_mount_layout(name);
    const struct plain_layout *top = &root.request.plain;
    return root.error || root.is_composite || top->magic != plain->magic ||
           top->count != plain->count || top->unit != plain->unit || top->first != plain->first;
}

static int count_lines(const char *path)
{
    ENTER_INTERNAL_SCOPE();
    int line_count = 0;
    FILE *stream = fopen(path, "re");
    if (!stream)
        return 0;
    for (int c; (c = getc(stream)) != EOF;)
        line_count += c == '\n';
    (void)fclose(stream);
    return line_count;
}

/* The client lists a pool's targets, one a line. The mount's source is NIDS:/NAME[/DIRECTORY]. */
static int count_pool_targets(struct adio_name name, const char pool[POOL_NAME_SIZE])
{
    struct mount mount;
    char pattern[sizeof mount.source + 64];
    glob_t matches;
    const char *separator =
        pool[0] && name.directory == AT_FDCWD && mount_find_parent(name.path, &mount)
            ? strstr(mount.source, ":/")
            : NULL;
    if (!separator)
        return 0;
    (void)snprintf(pattern, sizeof pattern, "/proc/fs/lustre/lov/%.*s-clilov-*/pools/%.*s",
                   (int)strcspn(separator + 2, "/"), separator + 2, POOL_NAME_SIZE, pool);
    int count = glob(pattern, 0, NULL, &matches) == 0 ? count_lines(matches.gl_pathv[0]) : 0;
    globfree(&matches);
    return count;
}

/* The number of targets that a new file in the directory can use, or 0 if it is not known. */
static int count_usable_targets(int directory, const struct default_layout *parent,
                                struct adio_name name)
{
    int count = count_pool_targets(name, parent->request.pool);
    return count ? count : count_targets(directory);
}

/* In the result, 0 and ANY_TARGET stand for a field that the hints leave unset. */
static struct plain_layout choose_layout(const struct adio_hints *hints, int directory,
                                         const struct default_layout *parent, struct adio_name name)
{
    enum { DEFAULT_MAX_PER_TARGET = 4 };
    struct plain_layout plain = {.magic = MAGIC_PLAIN, .pattern = PATTERN_STRIPED};
    int64_t count = hints->count, per_target = hints->per_target;
    if (!count && per_target > 1) {
        count = -1;
    } else if (!count && hints->writers > 1 && !has_explicit_layout(parent, name)) {
        count = hints->writers; /* so that each has an object, and its locks, to itself */
        per_target = per_target ? per_target : DEFAULT_MAX_PER_TARGET;
    }
    int64_t targets = per_target > 1 ? count_usable_targets(directory, parent, name) : 0;
    if (targets && (count < 0 || count > targets)) {
        plain.pattern = PATTERN_OVERSTRIPED;
        count = count < 0 ? targets * per_target : min64(count, targets * per_target);
    }
    plain.count = count < 0 ? ALL_TARGETS : (uint16_t)min64(count, MAX_STRIPES);
    plain.first =
        hints->first >= 0 && hints->first < ANY_TARGET ? (uint16_t)hints->first : ANY_TARGET;
    if (hints->unit % UNIT_MULTIPLE == 0 && hints->unit <= UINT32_MAX)
        plain.unit = (uint32_t)hints->unit;
    return plain;
}

static void copy_unset_fields(struct layout_request *request, const struct layout_request *source,
                              const struct adio_hints *hints)
{
    struct plain_layout *plain = &request->plain;
    if (!plain->count && !hints->per_target &&
        (source->plain.pattern & PATTERN_OVERSTRIPED) == PATTERN_OVERSTRIPED)
        plain->pattern = PATTERN_OVERSTRIPED;
    if (!plain->count)
        plain->count = source->plain.count;
    if (!plain->unit)
        plain->unit = source->plain.unit;
    if (plain->first == ANY_TARGET && !request->pool[0])
        plain->first = source->plain.first;
    if (!request->pool[0] && source->pool[0]) {
        plain->magic = MAGIC_POOL;
        memcpy(request->pool, source->pool, sizeof request->pool);
    }
}

/*
 * Given an explicit layout, the server fills unset fields from its own defaults and not from the
 * directory. So this does what it does otherwise: the parent's, and then the root's plain layout.
 */
static void inherit_layout(struct layout_request *request, const struct default_layout *parent,
                           struct adio_name name, const struct adio_hints *hints)
{
    copy_unset_fields(request, &parent->request, hints);
    if (parent->error == ENODATA || parent->is_composite ||
        (request->plain.count && request->plain.unit))
        return;
    struct default_layout root = read_mount_layout(name);
    if (!root.error && !root.is_composite)
        copy_unset_fields(request, &root.request, hints);
}

/* The ioctl writes the new layout back over its argument, and some versions add its objects. */
static bool is_layout_rejected(int fd, const struct layout_request *request)
{
    struct {
        struct layout_request request;
        struct stripe_object objects[MAX_STRIPES];
    } *argument = calloc(1, sizeof *argument);
    if (argument)
        argument->request = *request;
    bool rejected = !argument || ERRNO_OF(ioctl(fd, SET_LAYOUT, argument)) != 0;
    free(argument);
    return rejected;
}

/* A server before Lustre 2.13 rejects overstriping, and any rejects a target that it lacks. */
static void set_layout(int fd, struct layout_request request)
{
    if (!is_layout_rejected(fd, &request))
        return;
    if (request.plain.pattern == PATTERN_OVERSTRIPED) {
        request.plain.pattern = PATTERN_STRIPED;
        if (!is_layout_rejected(fd, &request))
            return;
    }
    if (request.plain.first != ANY_TARGET) {
        request.plain.first = ANY_TARGET;
        (void)is_layout_rejected(fd, &request);
    }
}

static bool may_need_layout(const struct adio_hints *hints)
{
    return hints->unit || hints->count || hints->first >= 0 || hints->per_target > 1 ||
           hints->writers > 1;
}

/* If no layout is accepted, the open for writing that follows gives the file the default one. */
int lustre_create(const struct adio_handle *handle, const struct adio_open_request *request)
{
    const struct adio_hints *hints = &handle->hints;
    int directory = -1, fd;
    if (!may_need_layout(hints))
        return EOPNOTSUPP;
    (void)posix_open_parent(request->name, &directory); /* it may be writable but not readable */
    struct default_layout parent = read_default_layout(directory);
    struct layout_request layout = {.plain =
                                        choose_layout(hints, directory, &parent, request->name)};
    if (directory >= 0)
        (void)close(directory);
    if (!layout.plain.unit && !layout.plain.count && layout.plain.first == ANY_TARGET)
        return EOPNOTSUPP;
    inherit_layout(&layout, &parent, request->name, hints);
    int error = posix_open_name(request->name, O_WRONLY | O_CREAT | O_EXCL | DELAY_OBJECTS,
                                request->permissions, &fd);
    if (error)
        return error;
    set_layout(fd, layout);
    (void)close(fd);
    return 0;
}
