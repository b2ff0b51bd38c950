/* target.h - what is under test: the mount, the MPI-IO library and its driver. */
#ifndef CONFORM_TARGET_H
#define CONFORM_TARGET_H

#include "tools/conform/check.h"
#include "tools/conform/options.h"

struct target {
    char filesystem[64]; /* the type, as in /proc/mounts */
    char mount_options[512];
    char library[160];
    char kernel[200];
    char driver[DRIVER_NAME_SIZE]; /* empty if it is not Brio's, or not known */
    char hints[4096];              /* what a new file reports, as " key=value" for each */
    bool nfs, gluster;
    bool local_locks; /* the mount's options say that locks reach no other node */
};

extern struct target target;

/* Local: fills in what is known from this node and the options. */
void target_describe(void);

/* A check: queries the driver, and fails unless the library and driver are those requested. */
void target_identify(void);

/* False if the driver in use is known to lose data on a filesystem with this weakness. */
bool target_tolerates(const struct weakness *weakness);

#endif
