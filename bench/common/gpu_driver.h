/*
 * gpu_driver.h - the CUDA driver as an application uses it, for bench/gpu.c and
 * test/gpu/hardware.c.
 *
 * The driver is loaded at run time, so that both build with no GPU kit. Its calls return 0 or a
 * CUresult.
 */
#ifndef BENCH_GPU_DRIVER_H
#define BENCH_GPU_DRIVER_H

#include <stddef.h>
#include <stdint.h>

enum { CUDA_NOT_READY = 600, CUDA_NOT_SUPPORTED = 801 };

// clang-format off
#define CUDA_FUNCTIONS(X)                                                                        \
    X(cuInit, unsigned flags)                                                                    \
    X(cuDeviceGetCount, int *count)                                                              \
    X(cuDevicePrimaryCtxRetain, void **context, int device)                                      \
    X(cuDevicePrimaryCtxReset_v2, int device)                                                    \
    X(cuCtxCreate_v2, void **context, unsigned flags, int device)                                \
    X(cuCtxSetCurrent, void *context)                                                            \
    X(cuCtxGetCurrent, void **context)                                                           \
    X(cuCtxSynchronize, void)                                                                    \
    X(cuStreamCreate, void **stream, unsigned flags)                                             \
    X(cuStreamQuery, void *stream)                                                               \
    X(cuMemcpy, void *target, const void *source, size_t size)                                   \
    X(cuMemAlloc_v2, char **address, size_t size)                                                \
    X(cuMemAllocAsync, char **address, size_t size, void *stream)                                \
    X(cuMemAllocManaged, char **address, size_t size, unsigned flags)                            \
    X(cuMemHostAlloc, char **address, size_t size, unsigned flags)                               \
    X(cuMemFree_v2, void *address)                                                               \
    X(cuMemFreeHost, void *address)                                                              \
    X(cuMemAddressReserve, char **address, size_t size, size_t alignment, void *hint, uint64_t flags) \
    X(cuMemAddressFree, void *address, size_t size)                                              \
    X(cuMemCreate, uint64_t *handle, size_t size, const void *properties, uint64_t flags)        \
    X(cuMemRelease, uint64_t handle)                                                             \
    X(cuMemMap, void *address, size_t size, size_t offset, uint64_t handle, uint64_t flags)      \
    X(cuMemUnmap, void *address, size_t size)                                                    \
    X(cuMemSetAccess, void *address, size_t size, const void *descriptors, size_t count)         \
    X(cuModuleLoadData, void **module, const void *image)                                        \
    X(cuModuleGetFunction, void **function, void *module, const char *name)                      \
    X(cuLaunchKernel, void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,         \
      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, \
      void **parameters, void **extra)
// clang-format on

#define DECLARE_CUDA_FUNCTION(name, ...) int (*(name))(__VA_ARGS__);
extern struct cuda_driver {
    CUDA_FUNCTIONS(DECLARE_CUDA_FUNCTION)
} cuda;

/* Calls a driver function, and ends the process if it fails. */
#define CUDA(name, ...) check_cuda_result(#name, cuda.name(__VA_ARGS__))
void check_cuda_result(const char *name, int result);

/* Returns the number of devices, or 0 if there is no driver. */
int load_cuda_driver(void);

/* Makes the primary context of a device current. */
void select_cuda_device(int device);

/* A kernel that runs until *stop_flag is set or a timeout passes, and then fills a range. */
struct slow_kernel {
    void *function;
    volatile int *stop_flag; /* in pinned memory */
};

struct slow_kernel load_slow_kernel(void);
void launch_slow_kernel(const struct slow_kernel *kernel, void *stream, int timeout_ms,
                        void *address, size_t size, int value);
void stop_slow_kernel(const struct slow_kernel *kernel); /* and waits for it */

#endif
