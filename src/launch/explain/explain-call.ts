import type { Launch } from '../../compiler/frontend/host-function.ts';
import type { Site } from '../../diagnostics/location.ts';
import type { Backend, Policy } from '../backend.ts';
import type { Frame } from '../frame.ts';
import type { Plan } from '../plan.ts';
import type { Program } from '../program.ts';
import type { Recipe } from '../variant.ts';
import { copiesIn } from './copies.ts';
import { Explanation, type ExplanationParts } from './explanation.ts';
import { rememberState } from './undo.ts';

type LoopReport = Pick<ExplanationParts, 'lanes' | 'threads' | 'remarks'> & { readonly backend?: Backend };

/** Host code that waits for a loop's results may never end without them, so it is left after this many launches. */
const MAX_LAUNCHES = 1000;
const ENOUGH = Symbol('enough');

/** Runs the host code until it has reached each loop, and compiles the loops without running them. */
export function explainCall(program: Program, plan: Plan | undefined, self: unknown, args: unknown[]): Explanation {
  if (!plan) {
    return new Explanation({ name: program.name, target: 'js', precision: 'exact', lanes: 1, threads: 1, remarks: [] });
  }
  const { chains, policy } = plan;
  const reports = new Map<number, LoopReport>();
  let launches = 0;
  const launchers = chains.map(
    (chain, k): Launch =>
      (...range) => {
        if (chain.loop.measure(range) > 0 && !reports.has(k)) {
          const frame = chain.bind(range, policy);
          reports.set(k, reportOn(frame, policy));
          frame.release();
        }
        if (reports.size === chains.length || ++launches > MAX_LAUNCHES) throw ENOUGH;
        return undefined;
      },
  );

  const seen = plan.backend.device?.unwrap(args) ?? args;
  const undo = rememberState(program.loops, [self, ...seen]);
  try {
    program.host(launchers).apply(self, seen);
  } catch (error) {
    if (error !== ENOUGH) throw error;
  } finally {
    undo();
  }
  return explanationOf(
    program.name,
    plan,
    chains[0]?.loop,
    chains.map(({ loop }, k) => {
      const message = 'No iteration of this loop was reached with these arguments, so it was not compiled';
      const remark = { kind: 'lanes', message, advice: undefined, location: loop.location() } as const;
      return reports.get(k) ?? { lanes: 1, threads: 1, remarks: [remark] };
    }),
  );
}

/** About the one launch that `frame` is ready for. */
export function explainLaunch(frame: Frame, recipe: Recipe, policy: Policy): Explanation {
  return explanationOf(frame.variant.loop.name, recipe, frame.variant.loop, [reportOn(frame, policy)]);
}

function explanationOf(
  name: string,
  { backend: planned, precision }: Pick<Recipe, 'backend' | 'precision'>,
  firstLoop: Site | undefined,
  reports: readonly LoopReport[],
): Explanation {
  // A loop without prebuilt code runs on another target than the rest.
  const backend = reports.find((report) => report.backend && report.backend !== planned)?.backend ?? planned;
  const caveat = backend.caveat?.();
  const onTarget = caveat && firstLoop ? [{ kind: 'target', ...caveat, location: firstLoop.location() } as const] : [];
  return new Explanation({
    name,
    target: backend.target,
    precision,
    lanes: Math.max(...reports.map(({ lanes }) => lanes)),
    threads: Math.max(...reports.map(({ threads }) => threads)),
    remarks: [...onTarget, ...reports.flatMap(({ remarks }) => remarks)],
  });
}

function reportOn(frame: Frame, policy: Policy): LoopReport {
  const { loop, backend, lanes, executable, remarks } = frame.variant;
  return loop.reflector.batch(() => ({
    backend,
    lanes,
    threads: executable.threadsFor(frame.count, policy),
    remarks: [...remarks, ...copiesIn(frame)].map(({ kind, message, advice, loc }) => ({
      kind,
      message,
      advice,
      location: loop.locate(loc),
    })),
  }));
}
