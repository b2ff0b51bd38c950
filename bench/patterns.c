/*
 * patterns.c - time the workloads that Brio's speed is judged on.
 *
 * It uses standard MPI only, so one binary measures any MPI-IO. common/measure.h has the usage.
 */
#include "bench/common/workloads.h"

int main(int argc, char **argv)
{
    return measure_main(argc, argv, &pattern_suite);
}
