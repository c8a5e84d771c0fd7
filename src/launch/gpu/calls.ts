/** Runs a kernel's host code around launches that share one session. */
import type { Launch } from '../../compiler/frontend/host-function.ts';
import type { AsyncOptions } from '../../runtime/supervise.ts';
import { asynchronousLaunches } from '../async-call.ts';
import type { DeviceCalls } from '../backend.ts';
import type { Plan } from '../plan.ts';
import { synchronousLaunch } from '../sync-call.ts';
import type { Gpu } from './connection.ts';
import { type Resident, residentOf } from './resident.ts';
import { type GpuPolicy, REBIND } from './runner.ts';
import { Session, withoutShadows } from './session.ts';
import { runLater, runNow, type Steps, settled } from './steps.ts';

export class GpuCalls implements DeviceCalls {
  readonly blocks: boolean;
  readonly #gpu: Gpu;

  constructor(gpu: Gpu) {
    this.#gpu = gpu;
    this.blocks = gpu.driver.blocks;
  }

  unwrap(args: readonly unknown[]): unknown[] {
    return args.map((arg) => {
      const resident = residentOf(arg);
      if (!resident) return arg;
      resident.requireUndisposed();
      const [own, other] = [this.#gpu, resident.gpu].map(({ driver }) => driver.target);
      if (own !== other)
        throw new TypeError(`This device array belongs to the target '${other}', but the kernel runs on '${own}'.`);
      return resident.shadow;
    });
  }

  call(plan: Plan, self: unknown, args: unknown[]): unknown {
    this.#check(plan, false);
    return runNow(this.#run(plan, self, args, this.unwrap(args), undefined));
  }

  async callAsync(plan: Plan, self: unknown, args: unknown[], options: AsyncOptions): Promise<unknown> {
    this.#check(plan, true);
    const unwrapped = this.unwrap(args);
    const [result] = await this.#gpu.inTurn(() => runLater(boxed(this.#run(plan, self, args, unwrapped, options))));
    return result;
  }

  #check({ program: { loops }, exchange }: Plan, asynchronous: boolean): void {
    const { target, blocks } = this.#gpu.driver;
    if (exchange) throw new TypeError(`A kernel that runs across ranks needs a CPU target, not '${target}'.`);
    if (blocks) return;
    if (!asynchronous)
      throw loops[0]!.error(
        `The target '${target}' has no synchronous calls`,
        'Write await k.async(...) in place of k(...).',
      );
    const inner = loops.find(({ outline }) => outline.inInnerFunction);
    if (!inner) return;
    throw inner.error(
      `This parallel loop is in an inner function, where the kernel cannot wait for '${target}'`,
      "Move the loop into the kernel's own body.",
    );
  }

  *#run(
    plan: Plan,
    self: unknown,
    args: unknown[],
    unwrapped: unknown[],
    options: AsyncOptions | undefined,
  ): Steps<unknown> {
    const { program, chains } = plan;
    options?.signal?.throwIfAborted();
    const lenders = [...new Set(args.map(residentOf))].filter((each): each is Resident => each !== undefined);
    const session = new Session(yield* this.#gpu.connect(), lenders, chains[0]!.loop, options !== undefined);
    let box: unknown[] | undefined;
    try {
      const host = program.host(launchesIn(session, plan, options), options !== undefined, session.guard);
      box = yield* settled(host.apply(self, unwrapped) as typeof box);
    } catch (error) {
      try {
        yield* session.close();
      } catch {
        // The first error is the cause of this one.
      }
      throw error;
    }
    yield* session.close();
    return withoutShadows(
      box?.[0],
      new Map(args.flatMap((arg, k) => (Object.is(arg, unwrapped[k]) ? [] : [[unwrapped[k], arg]]))),
    );
  }
}

/** A promise that the kernel returns must not hold up the device's next turn. */
function* boxed(steps: Steps<unknown>): Steps<[unknown]> {
  return [yield* steps];
}

function launchesIn(session: Session, plan: Plan, options: AsyncOptions | undefined): Launch[] {
  const policy: GpuPolicy = { ...plan.policy, session };
  const waiting = options && asynchronousLaunches({ ...plan, policy }, options);
  return plan.chains.map((chain, k): Launch => {
    const launch = synchronousLaunch(chain, policy);
    if (chain.loop.outline.inInnerFunction) return unguarded(launch, session);
    return waiting ? rebindingLater(waiting[k]!) : rebinding(launch);
  });
}

function rebinding(launch: Launch): Launch {
  return (...args) => {
    try {
      return launch(...args);
    } catch (error) {
      if (error !== REBIND) throw error;
      return launch(...args);
    }
  };
}

function rebindingLater(launch: Launch): Launch {
  return async (...args) => {
    try {
      return await launch(...args);
    } catch (error) {
      if (error !== REBIND) throw error;
      return launch(...args);
    }
  };
}

/** The code of an inner function neither waits nor asks the guard, so its loops leave nothing on the device. */
function unguarded(launch: Launch, session: Session): Launch {
  return (...args) => {
    const { asynchronous } = session;
    session.asynchronous = false;
    try {
      return launch(...args);
    } finally {
      session.release(() => true);
      session.asynchronous = asynchronous;
    }
  };
}
