! Brio from Fortran: data, error handlers and the callbacks of a data representation.
! Compiled once for each binding, with -DMPIF_H, -DUSE_MPI or -DUSE_MPI_F08. -DLARGE_COUNT adds
! MPI_Register_datarep_c.

#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#define OPTIONAL_IERROR
#define BUFFER type(c_ptr), value
#define ADDRESS_OF(buffer) buffer
#else
#define HANDLE(kind) integer
#define OPTIONAL_IERROR , ierror
#define BUFFER integer, target
#define ADDRESS_OF(buffer) c_loc(buffer)
#endif

module checks
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64
#if defined USE_MPI_F08
    use mpi_f08
#elif defined USE_MPI
    use mpi
#endif
    implicit none
#ifdef MPIF_H
    include 'mpif.h'
#endif
    integer, parameter :: items = 1000, offset = MPI_OFFSET_KIND, address = MPI_ADDRESS_KIND
    integer(address), parameter :: rejecting = -1
    integer :: rank, ranks, ierror
    integer :: handled = 0, handled_code
    HANDLE(MPI_File) :: handled_file

contains
    subroutine check(condition, description)
        logical, intent(in) :: condition
        character(*), intent(in) :: description
        if (condition) return
        print '(a, i0, 2a)', 'FAIL: rank ', rank, ': ', description
        error stop 1
    end subroutine

    subroutine expect_success(description)
        character(*), intent(in) :: description
        call check(ierror == MPI_SUCCESS, description)
    end subroutine

    ! The call returned this class, and the handler ran once, for this file.
    subroutine expect_raised(class, file, description)
        integer, intent(in) :: class
        HANDLE(MPI_File), intent(in) :: file
        character(*), intent(in) :: description
        call check(ierror == class, description // ': the class returned')
        call check(handled == 1 .and. handled_code == class, description // ': the handler''s class')
        call check(handled_file == file, description // ': the handler''s file')
        handled = 0
    end subroutine

    subroutine handler(file, code)
        HANDLE(MPI_File) :: file
        integer :: code
        handled = handled + 1
        handled_file = file
        handled_code = code
    end subroutine

    ! The representation "wide" stores an integer in 8 bytes, with the extra state added.
    subroutine widen(userbuf, datatype, count, filebuf, position, state, code)
        BUFFER :: userbuf, filebuf
        HANDLE(MPI_Datatype) :: datatype
        integer :: count, code
        integer(offset) :: position
        integer(address) :: state
        integer, pointer :: native(:)
        integer(int64), pointer :: stored(:)
        call check(datatype == MPI_INTEGER, 'the write callback''s datatype')
        call c_f_pointer(ADDRESS_OF(userbuf), native, [position + count])
        call c_f_pointer(ADDRESS_OF(filebuf), stored, [count])
        stored = native(position + 1:) + state
        code = merge(MPI_ERR_OTHER, MPI_SUCCESS, state == rejecting)
    end subroutine

    subroutine narrow(userbuf, datatype, count, filebuf, position, state, code)
        BUFFER :: userbuf, filebuf
        HANDLE(MPI_Datatype) :: datatype
        integer :: count, code
        integer(offset) :: position
        integer(address) :: state
        integer, pointer :: native(:)
        integer(int64), pointer :: stored(:)
        call check(datatype == MPI_INTEGER, 'the read callback''s datatype')
        call c_f_pointer(ADDRESS_OF(userbuf), native, [position + count])
        call c_f_pointer(ADDRESS_OF(filebuf), stored, [count])
        native(position + 1:) = int(stored - state)
        code = MPI_SUCCESS
    end subroutine

#ifdef LARGE_COUNT
    subroutine widen_large(userbuf, datatype, count, filebuf, position, state, code)
        BUFFER :: userbuf, filebuf
        HANDLE(MPI_Datatype) :: datatype
        integer(MPI_COUNT_KIND) :: count
        integer(offset) :: position
        integer(address) :: state
        integer :: code
        call check(count > 0 .and. count <= items, 'the large callback''s count')
        call widen(userbuf, datatype, int(count), filebuf, position, state, code)
    end subroutine

    subroutine narrow_large(userbuf, datatype, count, filebuf, position, state, code)
        BUFFER :: userbuf, filebuf
        HANDLE(MPI_Datatype) :: datatype
        integer(MPI_COUNT_KIND) :: count
        integer(offset) :: position
        integer(address) :: state
        integer :: code
        call check(count > 0 .and. count <= items, 'the large callback''s count')
        call narrow(userbuf, datatype, int(count), filebuf, position, state, code)
    end subroutine
#endif

    ! With no extra state, an integer keeps its size.
    subroutine file_extent(datatype, extent, state, code)
        HANDLE(MPI_Datatype) :: datatype
        integer(address) :: extent, state
        integer :: code
        extent = merge(4, 8, state == 0)
        code = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
    end subroutine

    ! The ranks' items alternate in the file, and each is its own position there.
    function get_local_items()
        integer :: get_local_items(items), i
        get_local_items = [(i * ranks + rank, i = 0, items - 1)]
    end function

    subroutine open_view(name, datarep, file)
        character(*), intent(in) :: name, datarep
        HANDLE(MPI_File), intent(out) :: file
        HANDLE(MPI_Datatype) :: slot
        HANDLE(MPI_Info) :: info
        character(32) :: version
        logical :: served
        call MPI_Info_create(info, ierror)
        call MPI_Info_set(info, 'ind_wr_buffer_size', '4K', ierror)   ! several callbacks a call
        call MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE + MPI_MODE_RDWR, info, file, ierror)
        call expect_success('open')
        call MPI_Info_free(info, ierror)
        call MPI_File_get_info(file, info, ierror)
        call MPI_Info_get(info, 'brio_version', len(version), version, served, ierror)
        call check(served, 'Brio serves the file')
        call MPI_Info_free(info, ierror)

        call MPI_Type_create_subarray(1, [ranks], [1], [rank], MPI_ORDER_FORTRAN, MPI_INTEGER, &
                                      slot, ierror)
        call MPI_Type_commit(slot, ierror)
        call MPI_File_set_view(file, 0_offset, MPI_INTEGER, slot, datarep, MPI_INFO_NULL, ierror)
        call expect_success('set_view with ' // datarep)
        call MPI_Type_free(slot, ierror)
    end subroutine

    subroutine round_trip(name, datarep, expected_extent)
        character(*), intent(in) :: name, datarep
        integer, intent(in) :: expected_extent
        HANDLE(MPI_File) :: file
        HANDLE(MPI_Request) :: request
#ifdef USE_MPI_F08
        type(MPI_Status) :: status
#else
        integer :: status(MPI_STATUS_SIZE)
#endif
        integer, asynchronous :: buffer(items)
        integer(address) :: extent
        integer :: count

        call open_view(name, datarep, file)
        call MPI_File_get_type_extent(file, MPI_INTEGER, extent, ierror)
        call check(extent == expected_extent, 'the extent in ' // datarep)
        buffer = get_local_items()
        call MPI_File_write_all(file, buffer, items, MPI_INTEGER, status, ierror)
        call expect_success('write_all in ' // datarep)
        buffer = -1
        call MPI_File_iread_at(file, 0_offset, buffer, items, MPI_INTEGER, request, ierror)
        call MPI_Wait(request, status, ierror)
        call expect_success('iread_at in ' // datarep)
        call MPI_Get_count(status, MPI_INTEGER, count, ierror)
        call check(count == items .and. all(buffer == get_local_items()), 'the items read in ' // datarep)
        call MPI_File_close(file, ierror)
        call check(ierror == MPI_SUCCESS .and. file == MPI_FILE_NULL, 'close')
    end subroutine

    subroutine check_errors()
        HANDLE(MPI_Errhandler) :: errhandler, found
        HANDLE(MPI_File) :: file
        HANDLE(MPI_Request) :: request
        integer, asynchronous :: buffer(items)

        call MPI_File_create_errhandler(handler, errhandler OPTIONAL_IERROR)
        call MPI_File_set_errhandler(MPI_FILE_NULL, errhandler, ierror)
        call expect_success('set_errhandler')
        call MPI_File_open(MPI_COMM_WORLD, 'missing', MPI_MODE_RDONLY, MPI_INFO_NULL, file, ierror)
        call expect_raised(MPI_ERR_NO_SUCH_FILE, MPI_FILE_NULL, 'opening a missing file')
        call MPI_Register_datarep('wide', narrow, widen, file_extent, 0_address, ierror)
        call expect_raised(MPI_ERR_DUP_DATAREP, MPI_FILE_NULL, 'registering a name again')

        call MPI_Register_datarep('rejecting', narrow, widen, file_extent, rejecting, ierror)
        call open_view('rejected.dat', 'rejecting', file)
        call MPI_File_get_errhandler(file, found, ierror)
        call check(found == errhandler, 'a file inherits the handler')
        call MPI_Errhandler_free(found, ierror)
        call MPI_Errhandler_free(errhandler, ierror)

        buffer = 0
        call MPI_File_write(file, buffer, items, MPI_INTEGER, MPI_STATUS_IGNORE, ierror)
        call expect_raised(MPI_ERR_CONVERSION, file, 'a failing callback')
        call MPI_File_iwrite(file, buffer, items, MPI_INTEGER, request, ierror)
        if (ierror == MPI_SUCCESS) call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
        call expect_raised(MPI_ERR_CONVERSION, file, 'a failing request')
        call MPI_File_call_errhandler(file, MPI_ERR_IO, ierror)
        call check(handled == 1 .and. handled_code == MPI_ERR_IO, 'call_errhandler')
        call MPI_File_close(file, ierror)
    end subroutine
end module

program fortran
    use checks
    implicit none
    character(len=64) :: padded = 'wide'
    integer(address) :: state = 0

    call MPI_Init(ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)

    call register_unconverted()
    state = 5000000000_address
    call MPI_Register_datarep(padded, narrow, widen, file_extent, state OPTIONAL_IERROR)
    state = 0   ! Brio must have copied the value, not the variable

    call round_trip('native.dat', 'native', 4)
    call round_trip('unconverted.dat', 'unconverted', 4)
    call round_trip('wide.dat', 'wide', 8)
#ifdef LARGE_COUNT
    call MPI_Register_datarep_c('large', narrow_large, widen_large, file_extent, 7_address)
    call round_trip('large.dat', 'large', 8)
#endif
    call check_errors()
    call MPI_Finalize(ierror)

contains
    subroutine register_unconverted()
#ifdef USE_MPI
        external MPI_CONVERSION_FN_NULL   ! MPICH 4's module lacks it
#endif
        call MPI_Register_datarep('unconverted', MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, &
                                  file_extent, state, ierror)
        call expect_success('registering MPI_CONVERSION_FN_NULL')
    end subroutine
end program
