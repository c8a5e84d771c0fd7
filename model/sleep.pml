/*
 * The sleep protocol of src/runtime/pool/sleep.ts, without its timeouts. The owner offers work that it never runs
 * itself, and sleeps until all of it is done. Each job keeps its worker until every job has begun, so each offer must
 * wake a different worker.
 *
 * Checked: the owner ends. A lost wake-up leaves it asleep, which is an invalid end state.
 * With -DFLAW a sleeper does not look for news after announcing itself.
 */
#define WORKERS 2
#define ROUNDS 2
#define OWNER 0

byte queued, begun, done;
bool asleep[WORKERS + 1];
bool hungry[WORKERS + 1];
/* Inside Atomics.wait. */
bool blocked[WORKERS + 1];

inline wake(slot) {
  if
  :: asleep[slot] -> asleep[slot] = false; blocked[slot] = false
  :: else
  fi
}

inline wakeThief() {
  do
  :: atomic { hungry[2] -> victim = 2 }; skip;
     d_step { claimed = hungry[victim]; hungry[victim] = false };
     if :: claimed -> wake(victim); break :: else fi
  :: atomic { !hungry[2] && hungry[1] -> victim = 1 }; skip;
     d_step { claimed = hungry[victim]; hungry[victim] = false };
     if :: claimed -> wake(victim); break :: else fi
  :: !hungry[2] && !hungry[1] -> break
  od
}

inline announce(slot, isHungry) {
  asleep[slot] = true;
  hungry[slot] = isHungry
}

inline blockUnless(slot, hasNews) {
#ifdef FLAW
  blocked[slot] = asleep[slot]
#else
  if
  :: hasNews
  :: else -> blocked[slot] = asleep[slot]
  fi
#endif
}

inline getUp(slot) {
  hungry[slot] = false;
  asleep[slot] = false
}

active proctype owner() {
  byte round, job, victim;
  bool claimed;
  for (round : 1 .. ROUNDS) {
    for (job : 1 .. WORKERS) {
      queued++;
      wakeThief()
    }
    do
    :: done == round * WORKERS -> break
    :: else ->
      announce(OWNER, false);
      blockUnless(OWNER, done == round * WORKERS);
      !blocked[OWNER];
      getUp(OWNER)
    od
  }
}

active [WORKERS] proctype worker() {
  byte ticket;
  do
  :: d_step { queued > 0 -> queued--; ticket = begun; begun++ };
    begun >= (ticket / WORKERS + 1) * WORKERS;
    done++;
    wake(OWNER)
  :: else ->
    announce(_pid, true);
    blockUnless(_pid, queued > 0);
end:
    !blocked[_pid];
    getUp(_pid)
  od
}
