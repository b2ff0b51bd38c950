! mpi_f08's reads and writes with a count of MPI_COUNT_KIND, on one rank. Each write adds four
! integers that count up.
program large_count
    use mpi_f08
    use, intrinsic :: iso_fortran_env, only: int8
    implicit none
    integer(MPI_COUNT_KIND), parameter :: four = 4, many = 2_MPI_COUNT_KIND**31 + 8
    integer(MPI_OFFSET_KIND), parameter :: start = 0
    integer, asynchronous :: items(24), spread(8), again(24)
    integer(int8), allocatable :: bytes(:)
    type(MPI_File) :: file
    type(MPI_Status) :: status
    type(MPI_Request) :: request
    integer :: i, ierror, transferred

    call MPI_Init()
    items = [(i, i = 0, 23)]
    call MPI_File_open(MPI_COMM_SELF, 'counts.dat', MPI_MODE_CREATE + MPI_MODE_RDWR, &
        MPI_INFO_NULL, file)
    call MPI_File_write(file, items, four, MPI_INTEGER, status, ierror)
    call MPI_Get_count(status, MPI_INTEGER, transferred)
    if (ierror /= MPI_SUCCESS .or. transferred /= 4) error stop 'the status'
    spread = -1
    spread(1::2) = items(5:8)
    call MPI_File_write_all(file, spread(1::2), four, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_write_all_begin(file, items(9:12), four, MPI_INTEGER)
    call MPI_File_write_all_end(file, items(9:12), MPI_STATUS_IGNORE)
    call MPI_File_iwrite_at(file, start + 48, items(13:16), four, MPI_INTEGER, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call MPI_File_write_at_all_begin(file, start + 64, items(17:20), four, MPI_INTEGER)
    call MPI_File_write_at_all_end(file, items(17:20), MPI_STATUS_IGNORE)
    call PMPI_File_write_at(file, start + 80, items(21:24), four, MPI_INTEGER, MPI_STATUS_IGNORE)

    call MPI_File_iread_shared(file, again, 6 * four, MPI_INTEGER, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    if (any(again /= items)) error stop 'the data'

    ! Only the start of this array is touched, since the file is short.
    allocate(bytes(2 * many))
    call MPI_File_read_at(file, start, bytes, many, MPI_BYTE, status, ierror)
    call MPI_Get_count(status, MPI_INTEGER, transferred)
    if (ierror /= MPI_SUCCESS .or. transferred /= 24) error stop 'a count above 2**31'
    if (any(transfer(bytes(:96), again) /= items)) error stop 'its data'
    call MPI_File_read_at_all(file, start, bytes(::2), many, MPI_BYTE, status, ierror)
    if (ierror /= MPI_ERR_COUNT) error stop 'that count of a section'
    call MPI_File_read_at(file, start, bytes, -many, MPI_BYTE, status, ierror)
    if (ierror /= MPI_ERR_COUNT) error stop 'a negative count'
    call MPI_File_close(file)
    call MPI_Finalize()
end program
