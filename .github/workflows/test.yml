# Runs the README's test command. .ci/run adds the testbeds, which need root and FUSE.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: debian:12
      # The tests need io_uring and process_vm_readv, and more than 64 MiB of shared memory.
      options: --init --security-opt seccomp=unconfined --cap-add SYS_PTRACE --shm-size 1g
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs
          path: build/**/*.log
