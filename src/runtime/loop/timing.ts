/** What one call of a compiled loop and the clock read after it cost. */
const CALL_NANOS = 150;

/** The time that a loop itself took between two clock reads. */
export function workNanos(before: number, after: number): number {
  return Math.max(after - before - CALL_NANOS, (after - before) / 8);
}
