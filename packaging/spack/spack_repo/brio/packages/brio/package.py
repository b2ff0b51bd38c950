# mypy: ignore-errors
# Spack is not a package that mypy could import.
import os

from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import *


class Brio(AutotoolsPackage):
    """MPI-IO that takes the place of an MPI library's ROMIO or OMPIO."""

    # The tarball of `make dist`, in the current directory or in a mirror.
    url = f"file://{os.getcwd()}/brio-1.2.0.tar.gz"
    manual_download = True

    version("1.2.0")

    variant("uring", default=True, description="Queue I/O with io_uring")
    variant("aio", default=True, description="Queue I/O with Linux's native AIO")
    variant("report", default=True, description="Build `brio report`")

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("mpi")
    depends_on("liburing@0.7:", when="+uring")
    depends_on("libaio", when="+aio")
    depends_on("jansson", when="+report")

    # For `spack dev-build` in a checkout, which has no configure script.
    depends_on("autoconf", type="build")
    depends_on("automake", type="build")
    depends_on("libtool", type="build")

    def configure_args(self):
        args = [f"MPICC={self.spec['mpi'].mpicc}", "MPIFC=no"]
        for library, name in (("liburing", "uring"), ("libaio", "aio"), ("jansson", "report")):
            choice = "with" if self.spec.satisfies(f"+{name}") else "without"
            args.append(f"--{choice}-{library}")
        return args
