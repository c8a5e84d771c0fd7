/*
 * The deque of src/runtime/pool/deque.ts: one owner, two thieves, and a ring small enough to be reused.
 * Each statement that touches shared memory is one step, as each Atomics call is.
 *
 * Checked: every entry is taken exactly once. With -DFLAW the owner takes the last entry without a compare-and-swap.
 */
#define ENTRIES 4
#define CAPACITY 2

byte ring[CAPACITY];
short top, bottom;
byte taken[ENTRIES + 1];
bool over;

inline take(entry) {
  d_step { assert(entry != 0); taken[entry]++; assert(taken[entry] == 1) }
}

inline moveTop(from, won) {
  d_step { won = (top == from); top = (won -> from + 1 : top) }
}

inline entryAt(index, entry) {
  if
  :: bottom - index > 0 -> entry = ring[index % CAPACITY]
  :: else -> entry = 0
  fi
}

inline pop() {
  last = bottom - 1;
  bottom = last;
  seen = top;
  if
  :: last > seen -> take(ring[last % CAPACITY])
  :: else ->
#ifdef FLAW
    won = (last == seen);
    top = (won -> seen + 1 : top);
#else
    if
    :: last == seen -> moveTop(seen, won)
    :: else -> won = false
    fi;
#endif
    bottom = last + 1;
    if
    :: won -> take(ring[last % CAPACITY])
    :: else
    fi
  fi
}

active proctype owner() {
  byte next = 1;
  short last, seen;
  bool won;
  do
  :: next <= ENTRIES && bottom - top < CAPACITY ->
    ring[bottom % CAPACITY] = next;
    bottom++;
    next++
  :: pop()
  :: next > ENTRIES && bottom == top -> break
  od;
  over = true
}

active [2] proctype thief() {
  short seen;
  byte expected, entry;
  bool won;
  do
  :: over -> break
  :: else ->
    /* oldest() */
    seen = top;
    entryAt(seen, expected);
    if
    :: expected != 0 ->
      /* steal(expected) */
      seen = top;
      entryAt(seen, entry);
      if
      :: entry == expected -> moveTop(seen, won)
      :: else -> won = false
      fi;
      if
      :: won -> take(expected)
      :: else
      fi
    :: else
    fi;
    d_step { seen = 0; expected = 0; entry = 0; won = false }
  od
}

active proctype audit() {
  byte entry;
  timeout;
  for (entry : 1 .. ENTRIES) { assert(taken[entry] == 1) }
}
