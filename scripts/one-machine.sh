# shellcheck shell=sh
# Settings that let an MPI job run on this machine alone: through shared memory and loopback, as
# root, and with more ranks than cores. Source this file. What is already set is kept.
: "${UCX_TLS=self,sm}" "${FI_TCP_IFACE=lo}"
: "${OMPI_ALLOW_RUN_AS_ROOT=1}" "${OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1}"
: "${OMPI_MCA_pml=ob1}" "${OMPI_MCA_btl=self,vader}" "${OMPI_MCA_osc=^ucx}"
: "${OMPI_MCA_oob_tcp_if_include=lo}"
export UCX_TLS FI_TCP_IFACE OMPI_ALLOW_RUN_AS_ROOT OMPI_ALLOW_RUN_AS_ROOT_CONFIRM
export OMPI_MCA_pml OMPI_MCA_btl OMPI_MCA_osc OMPI_MCA_oob_tcp_if_include

# launcher_flags FAMILY: prints the options that do the same for mpiexec.
launcher_flags() {
    case $1 in
    openmpi) echo --oversubscribe ;;
    *) echo -hosts 127.0.0.1 -iface lo ;;
    esac
}
