/* info.c - brio info: this build, and what an open of a path would choose. */
#include "adio/drivers/choose.h"
#include "adio/drivers/load.h"
#include "adio/file/load_hints.h"
#include "adio/hints/site_defaults.h"
#include "adio/hints/table.h"
#include "adio/queue/queue.h"
#include "tools/command/command.h"
#include <err.h>
#include <errno.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define LABEL "%-18s"

static void print_queues(const char *label, bool available)
{
    bool has_printed = false;
    for (enum queue_kind kind = 0; kind < QUEUE_KINDS; kind++) {
        if (queue_is_available(kind) != available)
            continue;
        printf(has_printed ? "%s%s" : LABEL "%s", has_printed ? ", " : label, queue_get_name(kind));
        has_printed = true;
    }
    if (has_printed)
        puts(available ? "" : " (disabled by the kernel, or not in this build)");
}

static void print_build(void)
{
    const char *library = find_library();
    printf(LABEL "%s\n", "Brio version:", PACKAGE_VERSION);
    printf(LABEL "%s\n", "built for MPI:", BRIO_HOST_NAME);
    printf(LABEL "%s\n", "library:", library ? library : "not found");
    print_installed_builds("builds:           ");
    print_queues("queue back ends:", true);
    print_queues("unavailable:", false);
}

static void warn_invalid_line(int line_number, const char *cause, const char *text)
{
    warnx("%s:%d: %s: '%s'", site_defaults_get_path(), line_number, cause, text);
}

/* Checks every section, also those that do not apply to the path. */
static void print_site_defaults(void)
{
    (void)fflush(stdout);
    const struct site_defaults *defaults = site_defaults_load(warn_invalid_line);
    if (!defaults)
        errx(EXIT_FAILURE, "out of memory");
    for (const struct site_section *section = defaults->sections; section; section = section->next)
        if (section->kind == SECTION_PATH && !section->is_resolved)
            warn_invalid_line(section->line_number, "cannot resolve the path on this node",
                              section->name);
        else if (section->kind == SECTION_FILESYSTEM && !is_filesystem_section_name(section->name))
            warn_invalid_line(section->line_number, "unknown filesystem type", section->name);
    printf(LABEL "%s", "site defaults:", site_defaults_get_path());
    printf(defaults->errnum ? " (not used: %s)\n" : "\n", strerror(defaults->errnum));
}

static void print_hint(void *site_line_numbers, const char *key, const char *value,
                       enum hint_source source)
{
    /* These are not settings; they describe a file that is open, or have a line of their own. */
    static const char *const omitted_keys[] = {"brio_version", "brio_ignored_hints",
                                               "romio_visibility_immediate"};
    for (size_t i = 0; i < sizeof omitted_keys / sizeof *omitted_keys; i++)
        if (strcmp(key, omitted_keys[i]) == 0)
            return;
    int line_number =
        source == SOURCE_FILE ? ((int *)site_line_numbers)[hint_find(key, strlen(key))] : 0;
    printf("  %-26s %-12s ", key, value);
    if (line_number)
        printf("(%s:%d)\n", site_defaults_get_path(), line_number);
    else
        printf("(%s)\n", hints_get_source_name(source));
}

static void print_hints(struct hints *hints, const struct choice *choice, int *site_line_numbers)
{
    hints->value[HINT_QUEUE] = queue_find_available(
        queue_choose(hints->value[HINT_QUEUE], hints->source[HINT_QUEUE] != SOURCE_DEFAULT));
    puts("hints:");
    hints_visit(hints, &(struct effective_hints){.driver = choice->driver->name}, print_hint,
                site_line_numbers);
    if (*hints->ignored)
        printf(LABEL "%s\n", "ignored hints:", hints->ignored);
}

static void print_path(const char *name)
{
    struct hints hints;
    struct error error = {.class = MPI_SUCCESS};
    struct driver_names names;
    const char *path = strip_prefix(name, &names);
    struct filesystem filesystem;
    int errnum = *path ? filesystem_probe(path, true, &filesystem) : ENOENT;
    if (errnum)
        errx(EXIT_FAILURE, "cannot examine '%s': %s", path, strerror(errnum));

    int site_line_numbers[HINT_COUNT] = {0};
    struct hint_target target = {name, path, &filesystem, site_line_numbers};
    hints_init(&hints);
    if (load_external_hints(&hints, &target, &error) != MPI_SUCCESS)
        errx(EXIT_FAILURE, "%s", error.text);
    if (*hints.driver && !driver_is_built_in(hints.driver) && !driver_is_installed(hints.driver))
        hints_ignore(&hints, HINT_DRIVER);
    memcpy(names.hint, hints.driver, sizeof names.hint);
    struct choice single_node = choose_driver(&names, &filesystem, false, &error);
    struct choice multi_node = choose_driver(&names, &filesystem, true, &error);
    if (error.class != MPI_SUCCESS)
        errx(EXIT_FAILURE, "%s", error.text);
    printf(LABEL "%s\n", "path:", path);
    printf(LABEL "%s (type 0x%x)%s\n", "filesystem:", filesystem_name(&filesystem),
           filesystem.magic,
           filesystem.traits & ADIO_NO_LOCKS ? "; its locks are not trusted between nodes" : "");
    printf(LABEL "%s, chosen by %s\n", "driver:", single_node.driver->name, single_node.reason);
    if (strcmp(multi_node.driver->name, single_node.driver->name) != 0)
        printf(LABEL "%s, chosen by %s\n", "on several nodes:", multi_node.driver->name,
               multi_node.reason);
    hints_adjust_buffer_sizes(&hints, filesystem.traits & ADIO_LOCAL, INT64_MAX);
    print_hints(&hints, &single_node, site_line_numbers);
}

int command_info(char **arguments)
{
    handle_help_option(*arguments);
    if (*arguments && strcmp(*arguments, "--") == 0)
        arguments++;
    else if (*arguments && **arguments == '-')
        usage_error("unknown option '%s'", *arguments);
    if (arguments[0] && arguments[1])
        usage_error("info takes one path");

    print_build();
    print_site_defaults();
    (void)fflush(stdout); /* before any error message about the path */
    if (*arguments)
        print_path(*arguments);
    return EXIT_SUCCESS;
}
