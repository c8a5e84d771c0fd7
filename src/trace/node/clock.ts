const READINGS = 16;

let origin: number | undefined;

/** What to add to this thread's `performance.now()`, in nanoseconds, to get the system's steady clock. */
export function clockOriginNanos(): number {
  // A delay between the two clocks can only make the difference greater.
  origin ??= Math.min(
    ...Array.from({ length: READINGS }, () => {
      const own = performance.now();
      return Number(process.hrtime.bigint()) - own * 1e6;
    }),
  );
  return origin;
}
