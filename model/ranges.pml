/*
 * The stealing schedule of src/runtime/loop/claims.ts: three seats, of which any but the caller's may stay empty.
 * One piece, or none, faults. Each seat is a state machine, and each of its steps writes at most one shared word.
 *
 * Checked: no piece runs twice, and all pieces up to the fault run.
 * With -DFLAW a thief shortens its victim's range without a compare-and-swap.
 */
#define SEATS 3
#define PIECES 4

/* A range is one word, so both its ends are read, or swapped, in one step. */
byte low[SEATS], high[SEATS];
bool occupied[SEATS];
byte runs[PIECES];
byte faulty, lastWanted = PIECES;

mtype = { look, takeFront, work, survey, stealBack, publish };

#define HAS_WANTED(seat) (low[seat] < high[seat] && low[seat] <= lastWanted)
#define IS_UNCHANGED (low[from] == l && high[from] == h)
#define SPLIT (l + (h - l) / 2)
#ifdef FLAW
#define MAY_STEAL true
#else
#define MAY_STEAL IS_UNCHANGED
#endif

inline startOver() {
  step = look; from = me; l = 0; h = 0
}

active [SEATS] proctype seat() {
  byte me = _pid, from = _pid, l, h;
  mtype step = look;

  faulty > 0;
  if
  :: occupied[me] = true
  :: me > 0 -> goto leave
  fi;
  do
  /* Its own range first, then those of the empty seats. */
  :: d_step { step == look ->
      if
      :: (from == me || !occupied[from]) && HAS_WANTED(from) -> l = low[from]; h = high[from]; step = takeFront
      :: else ->
        from = (from + 1) % SEATS;
        if :: from == me -> step = survey; from = 0 :: else -> skip fi
      fi }
  :: d_step { step == takeFront ->
      if
      :: IS_UNCHANGED -> low[from] = l + 1; step = work; from = 0; h = 0
      :: else -> step = look; l = 0; h = 0
      fi }
  :: d_step { step == work ->
      runs[l]++;
      assert(runs[l] == 1);
      lastWanted = (l == faulty -> l : lastWanted);
      startOver() }
  /* The first range that has pieces stands for the longest. */
  :: d_step { step == survey && from < SEATS ->
      if
      :: HAS_WANTED(from) -> l = low[from]; h = high[from]; step = stealBack
      :: else -> from++
      fi }
  :: d_step { step == stealBack ->
      if
      :: MAY_STEAL -> low[from] = l; high[from] = SPLIT; l = SPLIT; step = publish
      :: else -> step = survey; l = 0; h = 0
      fi;
      from = 0 }
  :: d_step { step == publish -> low[me] = l; high[me] = h; startOver() }
  :: step == survey && from == SEATS -> break
  od;
leave:
  skip
}

init {
  byte index;
  atomic {
    for (index : 0 .. SEATS - 1) {
      low[index] = (index * PIECES + SEATS - 1) / SEATS;
      high[index] = ((index + 1) * PIECES + SEATS - 1) / SEATS
    }
    if :: faulty = PIECES / 2 :: faulty = PIECES fi
  }
  timeout;
  for (index : 0 .. PIECES - 1) { assert(index > faulty || runs[index] == 1) }
}
