/* hints_page.c - prints docs/hints.md or the man page brio-hints(7). Used only by the build. */
#include "tools/hints_manual.h"
#include <stdbool.h>
#include <string.h>

int main(int argc, char **argv)
{
    bool man = argc == 2 && strcmp(argv[1], "man") == 0;
    if (!man && !(argc == 2 && strcmp(argv[1], "markdown") == 0)) {
        fputs("usage: hints-page man|markdown\n", stderr);
        return 2;
    }
    hints_print_table(stdout, man ? HINTS_MAN : HINTS_MARKDOWN);
    return fflush(stdout) || ferror(stdout);
}
