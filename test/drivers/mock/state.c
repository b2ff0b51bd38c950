/* state.c - keep each file's state in $MOCK/state, and tell which mount a file is on. */
#include "test/drivers/mock/state.h"
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

const struct mock_filesystem mock_filesystems[KIND_COUNT] = {
    [LUSTRE] = {"lustre", "lustre", 0x0BD00BD0, 4 << 20, false, false},
    [GPFS] = {"gpfs", "gpfs", 0x47504653, GPFS_BLOCK, false, false},
    [BEEGFS] = {"beegfs", "beegfs", 0x19830326, 512 << 10, true, false},
    [ORANGEFS] = {"orangefs", "pvfs2", 0x20030528, 0, true, true},
    [DVS] = {"dvs", "dvs", 0x3E3F, 0, true, true},
    [AFS] = {"afs", "afs", 0x5346414F, 0, true, false},
    [NINE_P] = {"9p", "9p", 0, 0, true, true}, /* 9P2000.L reports the server's type */
    [DFUSE] = {"dfuse", "fuse.daos", 0x65735546, 0, true, false},
    [WEKAFS] = {"wekafs", "wekafs", 0x18031977, 0, false, false},
    [UNKNOWN] = {"unknown", "unknown", 0x12345678, 0, true, true},
    [USERSPACE] = {"userspace", "unifyfs", 0x556E6946, 0, false, false},
};

static bool skip_word(const char **text, const char *word)
{
    bool starts = strncmp(*text, word, strlen(word)) == 0;
    *text += starts ? strlen(word) : 0;
    return starts;
}

struct mock find_mock_by_path(const char *path)
{
    struct mock mount = {.kind = NO_KIND};
    const char *top = getenv("MOCK");
    if (!top || !skip_word(&path, top) || !skip_word(&path, "/"))
        return mount;
    for (enum kind kind = LUSTRE; kind < KIND_COUNT && !mount.kind; kind++)
        if (skip_word(&path, mock_filesystems[kind].directory))
            mount.kind = kind;
    mount.old_servers = skip_word(&path, "-old-servers");
    mount.refusing = skip_word(&path, "-refusing");
    mount.old = mount.refusing || skip_word(&path, "-old");
    return mount;
}

struct mock find_mock(int fd)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    (void)!readlink(link, path, sizeof path - 1);
    return find_mock_by_path(path);
}

static void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        abort();
    }
}

static void name_state(int fd, char path[PATH_MAX])
{
    struct statx status;
    require(syscall(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_INO, &status) == 0, "mock: statx");
    snprintf(path, PATH_MAX, "%s/state/%llu", getenv("MOCK"), (unsigned long long)status.stx_ino);
}

struct state *state_acquire(int fd)
{
    char path[PATH_MAX];
    name_state(fd, path);
    int own = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    require(own >= 0 && flock(own, LOCK_EX) == 0, path);
    require(lseek(own, 0, SEEK_END) > 0 || ftruncate(own, sizeof(struct state)) == 0, path);
    struct state *state = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED, own, 0);
    require(state != MAP_FAILED, path);
    (void)madvise(state, sizeof *state, MADV_RANDOM);
    state->descriptor = own;
    return state;
}

void state_release(struct state *state)
{
    int own = state->descriptor;
    munmap(state, sizeof *state);
    close(own);
}

void state_remove(int fd)
{
    char path[PATH_MAX];
    name_state(fd, path);
    unlink(path);
}

void state_log(struct state *state, const char *name, const void *bytes, size_t size)
{
    if (state->log_size + strlen(name) + 2 * size + 16 > sizeof state->log)
        return;
    char *at = state->log + state->log_size;
    at += sprintf(at, "%d %s ", get_node_index(), name);
    for (size_t i = 0; i < size; i++)
        at += sprintf(at, "%02x", ((const unsigned char *)bytes)[i]);
    at += sprintf(at, "\n");
    state->log_size = (size_t)(at - state->log);
}

int get_node_index(void)
{
    char buffer[HOST_NAME_MAX + 1] = "";
    const char *host = buffer;
    gethostname(buffer, sizeof buffer - 1);
    return skip_word(&host, "node") ? (int)(strtoul(host, NULL, 10) % MOST_NODES) : 0;
}

uint64_t get_field(const void *bytes, size_t offset, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, (const char *)bytes + offset, size);
    return value;
}

void put_field(void *bytes, size_t offset, size_t size, uint64_t value)
{
    memcpy((char *)bytes + offset, &value, size);
}
