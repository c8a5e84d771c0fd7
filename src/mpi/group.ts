/** An MPI communicator with what is known of its members. */
import { check, type Handle, mpi } from './library.ts';

export interface Group {
  readonly handle: Handle;
  readonly rank: number;
  readonly size: number;
  /** Each member's rank in the world. The world itself has none. */
  readonly worldRanks: Int32Array | undefined;
}

export function groupOf(handle: Handle): Group {
  const rank = new Int32Array(1);
  const size = new Int32Array(1);
  check(mpi().Comm_rank(handle, rank));
  check(mpi().Comm_size(handle, size));
  return { handle, rank: rank[0]!, size: size[0]!, worldRanks: undefined };
}

/** Collective over `handle`, which was split from `parent`. */
export function subgroupOf(parent: Group, handle: Handle): Group {
  const group = groupOf(handle);
  const own = Int32Array.of(parent.worldRanks?.[parent.rank] ?? parent.rank);
  const worldRanks = new Int32Array(group.size);
  check(mpi().Allgather(own, own.byteLength, mpi().byte, worldRanks, own.byteLength, mpi().byte, handle));
  return { ...group, worldRanks };
}

export function freeGroup(group: Group): void {
  check(mpi().Comm_free(BigUint64Array.of(group.handle)));
}

/** How messages name a member: by the number that mpirun knows as well, where the two differ. */
export function nameRank(group: Group, rank: number): string {
  const worldRank = group.worldRanks?.[rank] ?? rank;
  return worldRank === rank ? `rank ${rank}` : `rank ${rank} (${worldRank} in the world)`;
}
