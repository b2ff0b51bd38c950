/* petsc.c - save a 3D field with PETSc's binary viewer and its HDF5 viewer, and load it again. */
#include <petscdmda.h>
#include <petscviewerhdf5.h>

enum { GRID_SIZE = 32, COMPONENT_COUNT = 3, STEP_COUNT = 10 };

static PetscErrorCode open_viewer(PetscBool is_hdf5, PetscFileMode mode, PetscViewer *viewer)
{
    PetscCall(PetscViewerCreate(PETSC_COMM_WORLD, viewer));
    PetscCall(PetscViewerSetType(*viewer, is_hdf5 ? PETSCVIEWERHDF5 : PETSCVIEWERBINARY));
    PetscCall(PetscViewerBinarySetUseMPIIO(*viewer, PETSC_TRUE));
    PetscCall(PetscViewerBinarySetSkipInfo(*viewer, PETSC_TRUE));
    PetscCall(PetscViewerFileSetMode(*viewer, mode));
    return PetscViewerFileSetName(*viewer, is_hdf5 ? "field.h5" : "field.bin");
}

static PetscErrorCode compute_step(Vec field, int step)
{
    char name[32];
    PetscInt low, high;
    PetscScalar *values;
    PetscCall(VecGetOwnershipRange(field, &low, &high));
    PetscCall(VecGetArray(field, &values));
    for (PetscInt i = low; i < high; i++)
        values[i - low] = i * STEP_COUNT + step;
    PetscCall(VecRestoreArray(field, &values));
    PetscCall(PetscSNPrintf(name, sizeof name, "step%d", step));
    return PetscObjectSetName((PetscObject)field, name);
}

static PetscErrorCode save_and_load(PetscBool is_hdf5, Vec expected, Vec loaded)
{
    PetscViewer viewer;
    PetscCall(open_viewer(is_hdf5, FILE_MODE_WRITE, &viewer));
    for (int step = 0; step < STEP_COUNT; step++) {
        PetscCall(compute_step(expected, step));
        PetscCall(VecView(expected, viewer));
    }
    PetscCall(PetscViewerDestroy(&viewer));

    PetscCall(open_viewer(is_hdf5, FILE_MODE_READ, &viewer));
    for (int step = 0; step < STEP_COUNT; step++) {
        PetscBool is_equal;
        PetscCall(compute_step(expected, step));
        PetscCall(compute_step(loaded, step));
        PetscCall(VecZeroEntries(loaded));
        PetscCall(VecLoad(loaded, viewer));
        PetscCall(VecEqual(loaded, expected, &is_equal));
        PetscCheck(is_equal, PETSC_COMM_WORLD, PETSC_ERR_FILE_READ, "step %d differs", step);
    }
    return PetscViewerDestroy(&viewer);
}

/* The option -hdf5 selects the HDF5 viewer. */
int main(int argc, char **argv)
{
    DM grid;
    Vec expected, loaded;
    PetscBool is_hdf5;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsHasName(NULL, NULL, "-hdf5", &is_hdf5));
    PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE,
                           DMDA_STENCIL_STAR, GRID_SIZE, GRID_SIZE, GRID_SIZE, PETSC_DECIDE, 1, 1,
                           COMPONENT_COUNT, 1, NULL, NULL, NULL, &grid));
    PetscCall(DMSetUp(grid));
    PetscCall(DMCreateGlobalVector(grid, &expected));
    PetscCall(DMCreateGlobalVector(grid, &loaded));
    PetscCall(save_and_load(is_hdf5, expected, loaded));
    PetscCall(VecDestroy(&expected));
    PetscCall(VecDestroy(&loaded));
    PetscCall(DMDestroy(&grid));
    return PetscFinalize();
}
