export const SCHEDULES = ['stealing', 'static', 'dynamic', 'guided'] as const;

/** How iterations are dealt out to threads. */
export type Schedule = (typeof SCHEDULES)[number];
