/*
 * The stealing schedule of src/runtime/loop/claims.ts: three seats, of which any but the caller's may stay empty.
 * One piece, or none, faults.
 *
 * Checked: no piece runs twice, and all pieces up to the fault run.
 * With -DFLAW a thief shortens its victim's range without a compare-and-swap.
 */
#define SEATS 3
#define PIECES 6

byte low[SEATS], high[SEATS];
bool occupied[SEATS];
byte runs[PIECES];
byte faulty, lastWanted = PIECES;

/* A range is one word, so both its ends are read, or swapped, in one step. */
inline read(from) {
  d_step { l = low[from]; h = high[from] }
}

inline swap(from, newLow, newHigh) {
  d_step {
    won = (low[from] == l && high[from] == h);
    if
    :: won -> low[from] = newLow; high[from] = newHigh
    :: else -> skip
    fi
  }
}

inline takeFront(from) {
  do
  :: read(from);
    if
    :: l == h || l > lastWanted -> won = false; break
    :: else -> swap(from, l + 1, h); if :: won -> break :: else fi
    fi
  od
}

proctype seat(byte me) {
  byte l, h, other, split;
  bool won;
  occupied[me] = true;
claim:
  skip;
  d_step { l = 0; h = 0; other = 0; split = 0; won = false };
  takeFront(me);
  do
  :: !won && other < SEATS ->
    if
    :: !occupied[other] -> takeFront(other)
    :: else
    fi;
    other++
  :: else -> break
  od;
  if
  :: won ->
    d_step {
      runs[l]++;
      assert(runs[l] == 1);
      lastWanted = (l == faulty -> l : lastWanted)
    };
    goto claim
  :: else
  fi;

  /* Stealing from the first range that has pieces stands for stealing from the longest. */
  for (other : 0 .. SEATS - 1) {
    read(other);
    if
    :: l < h && l <= lastWanted ->
      split = l + (h - l) / 2;
#ifdef FLAW
      d_step { low[other] = l; high[other] = split; won = true };
#else
      swap(other, l, split);
#endif
      if
      :: won -> d_step { low[me] = split; high[me] = h }
      :: else
      fi;
      goto claim
    :: else
    fi
  }
}

init {
  byte index;
  atomic {
    if :: faulty = 1 :: faulty = 3 :: faulty = PIECES fi;
    for (index : 0 .. SEATS - 1) {
      low[index] = index * PIECES / SEATS;
      high[index] = (index + 1) * PIECES / SEATS
    }
    run seat(0);
    if :: run seat(1) :: skip fi;
    if :: run seat(2) :: skip fi
  }
  timeout;
  for (index : 0 .. PIECES - 1) { assert(index > faulty || runs[index] == 1) }
}
