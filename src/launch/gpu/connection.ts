import { type GpuProgram, SLOT_BYTES } from '../../compiler/targets/gpu/program.ts';
import type { Device, Driver } from './device.ts';
import type { Occasion } from './region.ts';
import { runLater, type Steps, settled, tracedSteps } from './steps.ts';

/** A buffer for a launch's reports, whose count of faults is 0. */
export interface Reports {
  readonly memory: unknown;
  readonly slots: number;
}

/** An open device, and what is kept on it from call to call. */
export class Connection {
  readonly device: Device;
  readonly #code = new WeakMap<GpuProgram, unknown>();
  #spareReports: Reports | undefined;

  constructor(device: Device) {
    this.device = device;
  }

  *codeFor(program: GpuProgram, { site, asynchronous }: Occasion): Steps<unknown> {
    const { device } = this;
    const load = function* (): Steps<unknown> {
      return yield* settled(device.load(program));
    };
    if (!this.#code.has(program))
      this.#code.set(program, yield* tracedSteps('compile', site, { detail: device.target }, asynchronous, load()));
    return this.#code.get(program);
  }

  *takeReports(slots: number): Steps<Reports> {
    const spare = this.#spareReports;
    this.#spareReports = undefined;
    if (spare && spare.slots >= slots) return spare;
    if (spare) this.device.free(spare.memory);
    const memory = yield* settled(this.device.allocate(slots * SLOT_BYTES, "the loop's results"));
    this.device.write({ memory, offset: 0 }, new Uint8Array(SLOT_BYTES));
    return { memory, slots };
  }

  giveBack(reports: Reports, reusable: boolean): void {
    if (reusable && !this.#spareReports) this.#spareReports = reports;
    else this.device.free(reports.memory);
  }
}

/** One target's device, opened when it is first needed and again after its loss. */
export class Gpu {
  readonly driver: Driver;
  #connection: Connection | undefined;
  #latestTurn: Promise<unknown> = Promise.resolve();
  #turns = 0;

  constructor(driver: Driver) {
    this.driver = driver;
  }

  *connect(): Steps<Connection> {
    if (!this.#connection || this.#connection.device.loss)
      this.#connection = new Connection(yield* settled(this.driver.open()));
    return this.#connection;
  }

  /** Opens the device, if need be. */
  async deviceName(): Promise<string> {
    return (await this.inTurn(() => runLater(this.connect()))).device.name;
  }

  /** Asynchronous calls and transfers take turns, so that each sees the arrays as the ones before it left them. */
  inTurn<T>(work: () => Promise<T>): Promise<T> {
    this.#turns++;
    const turn = this.#latestTurn.then(work).finally(() => this.#turns--);
    this.#latestTurn = turn.then(ignore, ignore);
    return turn;
  }

  /** At once if no turn is waiting, since a program of synchronous calls may never let a promise settle. */
  afterTurns(action: () => void): void {
    if (this.#turns === 0) action();
    else void this.inTurn(async () => action());
  }
}

function ignore(): void {}
