cmake_minimum_required(VERSION 3.15)
project(consumer C)

find_package(Brio 2.0 QUIET)
if(Brio_FOUND)
  message(FATAL_ERROR "Brio ${Brio_VERSION} claims to be version 2")
endif()
find_package(Brio 1.2 REQUIRED)
find_package(MPI REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(BRIO REQUIRED IMPORTED_TARGET brio)

add_executable(app app.c probe.c)
target_link_libraries(app PkgConfig::BRIO MPI::MPI_C)

add_executable(app-mpi-first app.c probe.c)
target_link_libraries(app-mpi-first MPI::MPI_C PkgConfig::BRIO)

add_executable(by-package app.c probe.c)
target_link_libraries(by-package Brio::brio)

add_library(probe SHARED probe.c)
target_link_libraries(probe MPI::MPI_C)
add_executable(by-package-last app.c)
target_link_libraries(by-package-last probe MPI::MPI_C Brio::brio)
