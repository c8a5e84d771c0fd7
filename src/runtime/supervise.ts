const PROGRESS_MILLIS = 20;

/** What an asynchronous call can be given. */
export interface AsyncOptions {
  /** Stops the call. Its promise rejects with the signal's reason, once no thread works for it any more. */
  signal?: AbortSignal | undefined;
  /** Hears the share of the work that is done. The share only rises, and is 1 when the call has succeeded. */
  onProgress?: ((share: number) => void) | undefined;
}

/** Work in flight on the pool. */
export interface Stoppable<Result> {
  readonly finished: Promise<Result>;
  readonly shareDone: number;
  /** Makes `finished` reject with `error`, as soon as the work can stop. */
  fail(error: unknown): void;
}

/** Waits for work, while passing an abort to it and its progress to the caller. The final 1 is left to the caller. */
export async function supervise<Result>(
  work: Stoppable<Result>,
  { signal, onProgress }: AsyncOptions,
): Promise<Result> {
  let reported = 0;
  const report = (): void => {
    const share = work.shareDone;
    if (share <= reported || share >= 1) return;
    reported = share;
    try {
      onProgress?.(share);
    } catch (error) {
      work.fail(error);
    }
  };
  const abort = (): void => work.fail(signal?.reason);
  const ticker = onProgress && setInterval(report, PROGRESS_MILLIS);
  signal?.addEventListener('abort', abort);
  try {
    return await work.finished;
  } finally {
    clearInterval(ticker);
    signal?.removeEventListener('abort', abort);
  }
}
