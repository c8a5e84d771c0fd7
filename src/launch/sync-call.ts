import type { HostFunction, Launch } from '../compiler/frontend/host-function.ts';
import type { Policy } from './backend.ts';
import { errorFor } from './errors.ts';
import type { Plan } from './plan.ts';
import type { VariantChain } from './variant-chain.ts';

export function synchronousHost({ program, chains, policy }: Plan): HostFunction {
  return program.host(chains.map((chain) => synchronousLaunch(chain, policy)));
}

export function synchronousLaunch(chain: VariantChain, policy: Policy): Launch {
  return (...args) => {
    if (chain.loop.measure(args) === 0) return undefined;
    const frame = chain.bind(args, policy);
    try {
      const fault = frame.runner.run(frame, policy);
      frame.unpack();
      if (fault) throw errorFor(fault, frame, args);
      frame.fold();
      return frame.outputs();
    } finally {
      frame.release();
    }
  };
}
