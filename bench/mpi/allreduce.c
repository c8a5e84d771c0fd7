// The peer of allreduce-rank.js. It runs inside the same ranks, so that both meet the same machine.
#include <mpi.h>

void repeat_allreduce(double *data, int length, int is_max, int calls) {
  for (int call = 0; call < calls; call++) {
    MPI_Allreduce(MPI_IN_PLACE, data, length, MPI_DOUBLE, is_max ? MPI_MAX : MPI_SUM, MPI_COMM_WORLD);
  }
}
