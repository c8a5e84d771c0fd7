import type { Launch } from '../compiler/frontend/host-function.ts';
import type { AsyncOptions } from '../runtime/supervise.ts';
import type { Policy } from './backend.ts';
import { errorFor } from './errors.ts';
import type { Plan } from './plan.ts';
import { synchronousLaunch } from './sync-call.ts';
import type { VariantChain } from './variant-chain.ts';

/** Runs the host code on this thread, and each loop on the workers. The final share of 1 is left to the caller. */
export function callAsync(plan: Plan, self: unknown, args: unknown[], options: AsyncOptions): unknown {
  const { program, backend, exchange } = plan;
  if (exchange) {
    throw new TypeError('A kernel that runs across ranks waits for the other ranks, so it has no asynchronous call.');
  }
  if (backend.device) return backend.device.callAsync(plan, self, args, options);
  return program.host(asynchronousLaunches(plan, options), true).apply(self, args);
}

export function asynchronousLaunches({ chains, policy }: Plan, { signal, onProgress }: AsyncOptions): Launch[] {
  // Each loop counts for an equal part, since what it will cost is not known until it is reached.
  let reported = 0;
  const report = (share: number): void => {
    if (share <= reported || share >= 1) return;
    reported = share;
    onProgress?.(share);
  };
  return chains.map((chain, k) =>
    chain.loop.outline.inInnerFunction
      ? synchronousLaunch(chain, policy)
      : asynchronousLaunch(chain, policy, {
          signal,
          onProgress: onProgress && ((share) => report((k + share) / chains.length)),
        }),
  );
}

function asynchronousLaunch(chain: VariantChain, policy: Policy, options: AsyncOptions): Launch {
  return async (...args) => {
    options.signal?.throwIfAborted();
    if (chain.loop.measure(args) === 0) return undefined;
    const frame = chain.bind(args, policy);
    try {
      const before = frame.packedContents();
      const fault = await frame.runner.runAsync(frame, policy, options);
      frame.unpack(before);
      if (fault) throw errorFor(fault, frame, args);
      frame.fold();
      return frame.outputs();
    } finally {
      frame.release();
    }
  };
}
