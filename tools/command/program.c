/* program.c - whether a program starts through the dynamic loader, which does the preloading. */
#include "tools/command/command.h"
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* Searches as execvp does. Returns -1 if the application is missing or cannot be read. */
static int open_program(const char *name)
{
    const char *search_path = getenv("PATH");
    if (strchr(name, '/'))
        search_path = "";
    else if (!search_path)
        search_path = "/bin:/usr/bin";

    for (;; search_path++) {
        char path[PATH_MAX];
        int length = (int)strcspn(search_path, ":");
        if (snprintf(path, sizeof path, "%.*s%s%s", length, search_path, length ? "/" : "", name) <
                PATH_MAX &&
            is_executable(path))
            return open(path, O_RDONLY | O_CLOEXEC);
        search_path += length;
        if (!*search_path)
            return -1;
    }
}

/* False if unknown: for a script, a damaged file or another machine's format. */
static bool lacks_interpreter(int fd)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof segment)
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, offset) != sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
    }
    return true;
}

bool program_is_static(const char *name)
{
    int fd = open_program(name);
    if (fd < 0)
        return false;
    bool is_static = lacks_interpreter(fd);
    (void)close(fd);
    return is_static;
}
