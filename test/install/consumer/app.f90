! Prints which library implements its MPI-IO. It names no symbol of Brio's, only the MPI library's Fortran bindings.
program app
    implicit none
    include 'mpif.h'
    external :: handle_error
    integer :: file, handler, info, error
    logical :: found
    character(len=32) :: version

    call MPI_Init(error)
    call MPI_File_open(MPI_COMM_WORLD, 'app.dat', &
        MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file, error)
    if (error /= MPI_SUCCESS) stop 1
    call MPI_File_create_errhandler(handle_error, handler, error)
    if (error /= MPI_SUCCESS) stop 2
    call MPI_File_set_errhandler(file, handler, error)
    if (error /= MPI_SUCCESS) stop 3
    call MPI_File_get_info(file, info, error)
    call MPI_Info_get(info, 'brio_version', len(version), version, found, error)
    if (.not. found) version = 'none'
    print '(2a)', 'brio_version=', trim(version)
    call MPI_Info_free(info, error)
    call MPI_File_close(file, error)
    call MPI_Errhandler_free(handler, error)
    call MPI_Finalize(error)
end program

subroutine handle_error(file, code)
    implicit none
    integer :: file, code
    print *, 'unexpected error', code, 'on file', file
    stop 4
end subroutine
