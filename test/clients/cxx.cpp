// cxx.cpp - error handlers through MPI's C++ bindings. Prints what each failed call led to.
#include <cstdio>
#include <mpi.h>

static MPI_File last_file;
static int last_class;

static void record_error(MPI::File &file, int *code, ...)
{
    last_file = file;
    last_class = MPI::Get_error_class(*code);
}

static void throw_error_class(MPI::File &, int *code, ...)
{
    throw MPI::Get_error_class(*code);
}

static const char *get_class_name(int error_class)
{
    if (error_class == MPI_ERR_NO_SUCH_FILE)
        return "no such file";
    return error_class == MPI_ERR_ARG ? "argument" : "another class";
}

template <class Call> static void print_outcome(const char *description, MPI_File expected, Call call)
{
    last_class = MPI_SUCCESS;
    try {
        call();
        std::printf("%s: %s%s\n", description, last_class ? "handled " : "returned",
                    !last_class             ? ""
                    : last_file == expected ? get_class_name(last_class)
                                            : "another file");
    } catch (MPI::Exception &exception) {
        std::printf("%s: thrown %s\n", description, get_class_name(exception.Get_error_class()));
    } catch (int error_class) {
        std::printf("%s: thrown by the handler %s\n", description, get_class_name(error_class));
    }
}

static MPI::File open(const char *name, int mode)
{
    return MPI::File::Open(MPI::COMM_SELF, name, mode, MPI::INFO_NULL);
}

static void trigger_errors(const MPI::Errhandler &handler)
{
    MPI::FILE_NULL.Set_errhandler(handler);
    print_outcome("open", MPI_FILE_NULL, [] { open("missing", MPI::MODE_RDONLY); });
    MPI::File file = open("cxx.dat", MPI::MODE_CREATE | MPI::MODE_RDWR);
    MPI::FILE_NULL.Set_errhandler(MPI::ERRORS_RETURN);
    print_outcome("inherited", file, [&] { file.Seek(-1, MPI_SEEK_SET); });
    file.Set_errhandler(MPI::ERRORS_RETURN);
    print_outcome("unset", file, [&] { file.Seek(-1, MPI_SEEK_SET); });
    file.Set_errhandler(handler);
    print_outcome("set", file, [&] { file.Set_size(-1); });
    file.Write_all("data", 4, MPI::CHAR);
    file.Close();
}

int main(int argc, char **argv)
{
    MPI::Init(argc, argv);
    MPI::Errhandler recording = MPI::File::Create_errhandler(record_error);
    MPI::Errhandler throwing = MPI::File::Create_errhandler(throw_error_class);
    trigger_errors(recording);
    trigger_errors(throwing);
    trigger_errors(MPI::ERRORS_THROW_EXCEPTIONS);
    recording.Free();
    throwing.Free();
    MPI::Finalize();
    return 0;
}
