! matrix [FILE] - ranks write the rows of a matrix collectively, in the portable representation
! "external32", then read them back and check them.
!
!   mpifort matrix.f90 -o matrix && mpiexec -n 2 brio run ./matrix
program matrix
    use mpi
    implicit none
    integer, parameter :: rows = 30, columns = 200   ! on each rank
    double precision :: tile(rows, columns), read_back(rows, columns)
    character(len=4096) :: name = 'matrix.dat'
    character(len=32) :: version
    integer :: rank, ranks, file, part, info, row, column, ierror
    logical :: served

    call MPI_Init(ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
    if (command_argument_count() > 0) call get_command_argument(1, name)

    ! Each element holds its position in the file.
    do column = 1, columns
        do row = 1, rows
            tile(row, column) = ((column - 1) * ranks + rank) * rows + row - 1
        end do
    end do
    call MPI_Type_create_subarray(2, [rows * ranks, columns], [rows, columns], [rows * rank, 0], &
                                  MPI_ORDER_FORTRAN, MPI_DOUBLE_PRECISION, part, ierror)
    call MPI_Type_commit(part, ierror)

    ! Errors in files are returned by default. This program prefers to stop.
    call MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL, ierror)
    call MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, &
                       file, ierror)
    call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_DOUBLE_PRECISION, part, 'external32', &
                           MPI_INFO_NULL, ierror)
    call MPI_File_write_all(file, tile, size(tile), MPI_DOUBLE_PRECISION, MPI_STATUS_IGNORE, ierror)
    call MPI_File_read_at_all(file, 0_MPI_OFFSET_KIND, read_back, size(read_back), MPI_DOUBLE_PRECISION, &
                              MPI_STATUS_IGNORE, ierror)
    if (any(nint(read_back) /= nint(tile))) error stop 'matrix: read something else than was written'

    call MPI_File_get_info(file, info, ierror)
    call MPI_Info_get(info, 'brio_version', len(version), version, served, ierror)
    if (rank == 0 .and. served) print '(a)', 'matrix: correct, served by Brio ' // trim(version)
    if (rank == 0 .and. .not. served) print '(a)', 'matrix: correct, not served by Brio'

    call MPI_Info_free(info, ierror)
    call MPI_Type_free(part, ierror)
    call MPI_File_close(file, ierror)
    call MPI_Finalize(ierror)
end program matrix
