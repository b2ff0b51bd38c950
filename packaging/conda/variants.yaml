mpi: [mpich, openmpi]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
