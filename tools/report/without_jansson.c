/* without_jansson.c - a build that cannot read JSON. --report then prints a block at each close. */
#include "tools/report/exit_summary.h"
#include "tools/report/report.h"
#include <err.h>
#include <stdlib.h>

const bool can_read_records = false;

void print_exit_summary(const char *spool, int status)
{
    (void)spool, (void)status;
}

int command_report(char **arguments)
{
    (void)arguments;
    errx(EXIT_FAILURE, "this Brio was built without Jansson, which 'brio report' needs: install "
                       "libjansson-dev (Debian) or jansson-devel (Fedora), and build it again");
}
