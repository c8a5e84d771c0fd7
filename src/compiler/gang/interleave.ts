/** The longest stride that is served by whole registers and shuffles. */
export const MAX_INTERLEAVE = 8;
