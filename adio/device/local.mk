# Buffers in a GPU's memory.

library_sources += \
    adio/device/buffer.c adio/device/buffer.h \
    adio/device/channel.c adio/device/channel.h \
    adio/device/chunk.h adio/device/copy_engine.c \
    adio/device/cuda.c \
    adio/device/device.c adio/device/device.h \
    adio/device/hip.c \
    adio/device/level_zero.c \
    adio/device/pipeline.c adio/device/pipeline.h \
    adio/device/runtime.h
