/* gpu_driver.c - the CUDA driver as an application uses it. */
#include "bench/common/gpu_driver.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cuda_driver cuda;

static const char slow_kernel_ptx[] =
    ".version 6.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".visible .entry wait_and_fill(.param .u64 address, .param .u64 size, .param .u32 value,\n"
    "    .param .u64 stop_flag, .param .u64 timeout_ns)\n"
    "{\n"
    "  .reg .pred %is_true;\n"
    "  .reg .u32 %a;\n"
    "  .reg .u64 %x, %now, %deadline, %address, %end;\n"
    "  ld.param.u64 %x, [timeout_ns];\n"
    "  mov.u64 %now, %globaltimer;\n"
    "  add.u64 %deadline, %now, %x;\n"
    "  ld.param.u64 %x, [stop_flag];\n"
    "WAIT:\n"
    "  ld.volatile.global.u32 %a, [%x];\n"
    "  mov.u64 %now, %globaltimer;\n"
    "  setp.eq.u32 %is_true, %a, 0;\n"
    "  setp.lt.and.u64 %is_true, %now, %deadline, %is_true;\n"
    "  @%is_true bra WAIT;\n"
    "  ld.param.u64 %address, [address];\n"
    "  ld.param.u64 %x, [size];\n"
    "  add.u64 %end, %address, %x;\n"
    "  ld.param.u32 %a, [value];\n"
    "FILL:\n"
    "  setp.ge.u64 %is_true, %address, %end;\n"
    "  @%is_true ret;\n"
    "  st.global.u8 [%address], %a;\n"
    "  add.u64 %address, %address, 1;\n"
    "  bra FILL;\n"
    "}\n";

void check_cuda_result(const char *name, int result)
{
    if (result == 0)
        return;
    (void)fprintf(stderr, "%s returned CUresult %d\n", name, result);
    exit(2);
}

static void bind_function(void *library, const char *name, void *pointer)
{
    void *function = dlsym(library, name);
    check_cuda_result(name, function ? 0 : CUDA_NOT_SUPPORTED);
    memcpy(pointer, &function, sizeof function);
}

int load_cuda_driver(void)
{
    const char *path = getenv("CUDA_DRIVER");
    void *library = dlopen(path ? path : "libcuda.so.1", RTLD_NOW);
    int device_count = 0;
    if (!library)
        return 0;
#define BIND_FUNCTION(name, ...) bind_function(library, #name, &cuda.name);
    CUDA_FUNCTIONS(BIND_FUNCTION)
    return cuda.cuInit(0) == 0 && cuda.cuDeviceGetCount(&device_count) == 0 ? device_count : 0;
}

void select_cuda_device(int device)
{
    void *context;
    CUDA(cuDevicePrimaryCtxRetain, &context, device);
    CUDA(cuCtxSetCurrent, context);
}

struct slow_kernel load_slow_kernel(void)
{
    void *module, *function;
    char *stop_flag;
    CUDA(cuModuleLoadData, &module, slow_kernel_ptx);
    CUDA(cuModuleGetFunction, &function, module, "wait_and_fill");
    CUDA(cuMemHostAlloc, &stop_flag, sizeof(int), 0);
    return (struct slow_kernel){function, (volatile int *)(void *)stop_flag};
}

void launch_slow_kernel(const struct slow_kernel *kernel, void *stream, int timeout_ms,
                        void *address, size_t size, int value)
{
    volatile int *stop_flag = kernel->stop_flag;
    uint64_t timeout_ns = (uint64_t)timeout_ms * 1000000;
    void *parameters[] = {&address, &size, &value, &stop_flag, &timeout_ns};
    *stop_flag = 0;
    CUDA(cuLaunchKernel, kernel->function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL);
}

void stop_slow_kernel(const struct slow_kernel *kernel)
{
    *kernel->stop_flag = 1;
    check_cuda_result("cuCtxSynchronize", cuda.cuCtxSynchronize());
}
