/** CUDA answers at once and WebGPU by promises. What drives them is written once, as generators that yield answers. */
import type { Site } from '../../diagnostics/location.ts';
import type { EventKind } from '../../trace/events.ts';
import { tracing } from '../../trace/hooks.ts';
import type { SpanDetails } from '../../trace/tracer.ts';

export type Eventually<T> = T | Promise<T>;
export type Steps<T = void> = Generator<Promise<unknown>, T, unknown>;

export function* settled<T>(answer: Eventually<T>): Steps<T> {
  return answer instanceof Promise ? ((yield answer) as T) : answer;
}

/** For a device that answers at once. */
export function runNow<T>(steps: Steps<T>): T {
  const step = steps.next();
  if (!step.done) throw new Error('A synchronous call came to wait for its device');
  return step.value;
}

export async function runLater<T>(steps: Steps<T>): Promise<T> {
  let step = steps.next();
  while (!step.done) {
    step = await step.value.then(
      (answer) => steps.next(answer),
      (error) => steps.throw(error),
    );
  }
  return step.value;
}

export function* tracedSteps<T>(
  kind: EventKind,
  site: Site,
  details: SpanDetails,
  asynchronous: boolean,
  steps: Steps<T>,
): Steps<T> {
  const { tracer } = tracing;
  const span = tracer?.begin(kind, site, details, asynchronous);
  try {
    return yield* steps;
  } finally {
    tracer?.end(span);
  }
}
