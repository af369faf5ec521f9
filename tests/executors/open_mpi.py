"""How the tests run Open MPI."""

# A job that hangs is ended.
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--timeout", "200"]
# Shared memory and loopback only. Ranks yield while they wait, since there may be more of them than cores.
_SETTINGS = {"pml": "ob1", "btl": "self,vader", "oob_tcp_if_include": "lo", "mpi_yield_when_idle": "1"}


def mpi_variables(**settings):
    return {f"OMPI_MCA_{name}": value for name, value in (_SETTINGS | settings).items()}
