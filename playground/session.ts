import type { Job, Report } from './protocol.ts';

/** Gives jobs to a runner. Only the latest one matters: a runner that is still busy with another is replaced. */
export class Session {
  readonly #onReport: (report: Report) => void;
  #runner: Worker;
  #state: 'starting' | 'idle' | 'busy' = 'starting';
  #waiting: Job | undefined;

  constructor(onReport: (report: Report) => void) {
    this.#onReport = onReport;
    this.#runner = this.#start();
  }

  run(job: Job): void {
    this.#waiting = job;
    if (this.#state === 'idle') this.#sendWaiting();
    else if (this.#state === 'busy') {
      this.#runner.terminate();
      this.#runner = this.#start();
    }
  }

  #start(): Worker {
    const runner = new Worker(new URL('./runner.ts', import.meta.url), { type: 'module' });
    this.#state = 'starting';
    runner.onerror = ({ message }) =>
      this.#onReport({ kind: 'failed', message: message ?? 'The runner did not load.' });
    runner.onmessage = ({ data: report }: MessageEvent<Report>) => {
      if (report.kind !== 'drawn') this.#sendWaiting();
      this.#onReport(report);
    };
    return runner;
  }

  #sendWaiting(): void {
    this.#state = this.#waiting ? 'busy' : 'idle';
    if (this.#waiting) this.#runner.postMessage(this.#waiting);
    this.#waiting = undefined;
  }
}
