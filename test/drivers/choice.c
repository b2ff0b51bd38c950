/* choice.c - which table a CephFS or FUSE client gets, and the write that hangs ceph-fuse. */
#include "adio/drivers/choose.h"
#include "adio/drivers/request.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : (puts("FAIL: " #condition), exit(1)))

enum { FUSE_MAGIC = 0x65735546 };

static const struct adio_driver *get_chosen_driver(uint32_t magic, unsigned traits,
                                                   bool several_nodes)
{
    struct error error = {0};
    struct driver_names names = {.hint = ""};
    struct filesystem filesystem = {.magic = magic, .traits = traits};
    return choose_driver(&names, &filesystem, several_nodes, &error).driver;
}

/* The handle has no descriptor, so a write that reaches the kernel gives another error. */
static int write_last_offset(const struct adio_driver *driver)
{
    struct adio_handle handle = {.driver = driver,
                                 .traits = ADIO_DAEMON,
                                 .fd = -1,
                                 .direct_fd = -1,
                                 .spare_fd = -1,
                                 .writable = true};
    struct io io = {.buffer = &(char){0}, .offset = INT64_MAX - 1, .size = 1, .writing = true};
    io_start(&handle, NULL, &io);
    return io.error;
}

int main(void)
{
    unsigned kernel = filesystem_type(CEPH_MAGIC)->traits,
             fuse = filesystem_type(FUSE_MAGIC)->traits;
    CHECK(get_chosen_driver(CEPH_MAGIC, kernel, true) == &adio_ceph);
    CHECK(get_chosen_driver(CEPH_MAGIC, fuse, true) == &adio_ceph_fuse);
    CHECK(get_chosen_driver(CEPH_MAGIC, fuse, false) == &adio_ceph);
    CHECK(get_chosen_driver(FUSE_MAGIC, fuse, true) == &adio_fuse);
    CHECK(get_chosen_driver(FUSE_MAGIC, fuse | ADIO_GLUSTERFS, true) == &adio_glusterfs);
    CHECK(get_chosen_driver(CEPH_MAGIC, fuse | ADIO_GLUSTERFS, true) == &adio_glusterfs);
    CHECK(get_chosen_driver(FUSE_MAGIC, fuse | ADIO_GLUSTERFS, false) == &adio_generic);
    CHECK(adio_ceph.capabilities & ADIO_CAP_COHERENT);
    CHECK(!(adio_ceph_fuse.capabilities & ADIO_CAP_COHERENT));
    CHECK(write_last_offset(&adio_ceph) == EFBIG);
    CHECK(write_last_offset(&adio_ceph_fuse) == EFBIG);
    return 0;
}
