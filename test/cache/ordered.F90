! Fortran's MPI calls must flush and acquire too: the ranks write one integer alternately.
program ordered
#if defined USE_MPI_F08
    use mpi_f08
#elif defined USE_MPI
    use mpi
#endif
    implicit none
#ifdef MPIF_H
    include 'mpif.h'
#endif
#ifdef USE_MPI_F08
    type(MPI_File) :: file
    type(MPI_Info) :: info
    type(MPI_Request) :: request
#else
    integer :: file, info, request
#endif
    integer(kind=MPI_OFFSET_KIND), parameter :: start = 0
    character(len=16) :: value
    integer :: rank, step, writer, data(1), actual(1), error
    logical :: found

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Info_create(info, error)
    call MPI_Info_set(info, 'brio_write_behind', 'true', error)
    call MPI_File_open(MPI_COMM_WORLD, 'f', MPI_MODE_CREATE + MPI_MODE_RDWR, info, file, error)
    call MPI_File_get_info(file, info, error)
    call MPI_Info_get(info, 'brio_write_behind', 16, value, found, error)
    if (.not. found .or. value /= 'true') error stop 'the cache is off'

    do step = 1, 8
        writer = mod(step, 2)
        data = step
        call MPI_File_read_at(file, start, actual, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
        if (rank == writer) &
            call MPI_File_write_at(file, start, data, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
        select case ((step - 1) / 2)
        case (0)
            call MPI_Barrier(MPI_COMM_WORLD, error)
        case (1)
            call MPI_Bcast(data, 1, MPI_INTEGER, writer, MPI_COMM_WORLD, error)
        case (2)
            if (rank == writer) then
                call MPI_Send(data, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, error)
            else
                call MPI_Recv(data, 1, MPI_INTEGER, writer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
            end if
        case default
            call MPI_Ibarrier(MPI_COMM_WORLD, request, error)
            call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        end select
        call MPI_File_read_at(file, start, actual, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
        if (actual(1) /= step) error stop 'a write was not seen'
        call MPI_Barrier(MPI_COMM_WORLD, error)
    end do
    call MPI_File_close(file, error)
    call MPI_Finalize(error)
end program
