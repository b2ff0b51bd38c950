/* classic_lock.c - the GPFS driver's locks must outlast and exclude the process's other handles. */
#include "adio.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (puts("FAIL: " #condition), unlink(name), exit(1)))

static char name[] = "classic-lock.XXXXXX";

static void open_handle(struct adio_handle *handle)
{
    struct adio_open_request request = {.name = {AT_FDCWD, name}, .flags = O_RDWR};
    *handle = (struct adio_handle){.traits = ADIO_LOCAL};
    CHECK(adio_gpfs.open(handle, &request) == 0);
}

/* As another process sees it. A lock that belongs to a descriptor would show no process. */
static bool is_locked_by_process(void)
{
    int status;
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        struct flock lock = {.l_type = F_WRLCK, .l_len = 8};
        _exit(fcntl(open(name, O_RDWR), F_GETLK, &lock) == 0 && lock.l_type == F_WRLCK &&
              lock.l_pid == parent);
    }
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

int main(void)
{
    struct adio_handle holder, other_handle, closed;
    CHECK(close(mkstemp(name)) == 0);
    open_handle(&holder);
    open_handle(&other_handle);
    open_handle(&closed);
    CHECK(adio_gpfs.lock(&holder, ADIO_LOCK_EXCLUSIVE, 0, 8) == 0 && is_locked_by_process());
    CHECK(adio_gpfs.lock(&other_handle, ADIO_LOCK_EXCLUSIVE, 0, 8) == EAGAIN);

    int descriptor = closed.fd;
    CHECK(adio_gpfs.close(&closed) == 0 && is_locked_by_process());
    CHECK(adio_gpfs.lock(&holder, ADIO_UNLOCK, 0, 8) == 0 && !is_locked_by_process());
    CHECK(fcntl(descriptor, F_GETFD) < 0);

    CHECK(adio_gpfs.lock(&other_handle, ADIO_LOCK_EXCLUSIVE, 0, 8) == 0);
    CHECK(adio_gpfs.close(&other_handle) == 0 && !is_locked_by_process());
    CHECK(adio_gpfs.lock(&holder, ADIO_LOCK_EXCLUSIVE, 0, 8) == 0 && adio_gpfs.close(&holder) == 0);
    return unlink(name);
}
