/*
 * late.c - late LIBRARY [DIRECTORY]: runs a library's main, so that MPI is loaded late, as in an
 * interpreter. The program then runs in DIRECTORY, which it creates.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    int (*entry)(int, char **) = library ? dlsym(library, "main") : NULL;
    if (!entry) {
        fprintf(stderr, "late: %s\n", dlerror());
        return 3;
    }
    if (argc > 2 && (mkdir(argv[2], 0700) != 0 || chdir(argv[2]) != 0))
        return 3;
    return entry(1, (char *[]){argv[1], NULL});
}
