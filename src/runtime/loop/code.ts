/** Compiled loops, and how they reach other threads. */
import type { WasmMemory, WasmModule } from '../../wasm/engine.ts';
import { instantiate, type WasmEntry } from '../../wasm/instances.ts';
import type { LoopEntry } from '../loop-abi.ts';
import { loadEntry } from '../platform/index.ts';
import type { Lease, Leases } from '../pool/leases.ts';
import { answerPoll } from './poll.ts';

interface NativeCode {
  readonly kind: 'native';
  readonly path: string;
  readonly symbol: string;
  readonly entry: LoopEntry;
}

/** A module, bound to the memory that holds a launch's arrays. */
interface WasmCode {
  readonly kind: 'wasm';
  readonly module: WasmModule;
  readonly memory: WasmMemory;
  readonly entry: WasmEntry;
}

/** A compiled loop, for the thread that has it. */
export type LoopCode = NativeCode | WasmCode;

type NativeName = Omit<NativeCode, 'entry'>;

/** The same name for the same code, so that it is sent only once. */
const nativeNames = new WeakMap<NativeCode, NativeName>();
const nativeCodes = new WeakMap<NativeName, NativeCode>();
const wasmCodes = new WeakMap<WasmMemory, WeakMap<WasmModule, WasmCode>>();

export function wasmCode(module: WasmModule, memory: WasmMemory): LoopCode {
  return remembered(
    remembered(wasmCodes, memory, () => new WeakMap()),
    module,
    () => ({ kind: 'wasm', module, memory, entry: instantiate(module, memory, answerPoll) }),
  );
}

/** Lends code to the pool. A Wasm memory goes by itself, since it is heavy and many modules share it. */
export class CodeLease {
  readonly #leases: Leases;
  readonly #code: Lease;
  readonly #memory: Lease | undefined;

  constructor(leases: Leases, code: LoopCode) {
    this.#leases = leases;
    this.#code = leases.hold(code.kind === 'wasm' ? code.module : nameOf(code), 0);
    this.#memory = code.kind === 'wasm' ? leases.hold(code.memory, code.memory.buffer.byteLength) : undefined;
  }

  /** Fills two words of a record. */
  write(words: Int32Array, first: number): void {
    words[first] = this.#code.id;
    words[first + 1] = (this.#memory ?? this.#code).id;
  }

  release(): void {
    this.#leases.release(this.#code);
    if (this.#memory) this.#leases.release(this.#memory);
  }

  /** The code that `write` named. Undefined if this thread was not sent it; throws if it cannot be loaded. */
  static read(leases: Leases, words: Int32Array, first: number): LoopCode | undefined {
    const code = leases.find<NativeName | WasmModule>(words[first]!)?.value;
    if (code && 'kind' in code) return remembered(nativeCodes, code, () => ({ ...code, entry: loadEntry(code) }));
    const memory = leases.find<WasmMemory>(words[first + 1]!)?.value;
    return code && memory && wasmCode(code, memory);
  }
}

function nameOf(code: NativeCode): NativeName {
  return remembered(nativeNames, code, () => ({ kind: code.kind, path: code.path, symbol: code.symbol }));
}

function remembered<Key extends object, Value>(map: WeakMap<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}
