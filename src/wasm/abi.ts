/**
 * The contract between a Wasm loop and its host; src/runtime/loop-abi.ts has the native one.
 *
 * A module imports `host.memory`, which is shared, and `host.poll()`, which answers 1 to go on and 0 to stop. It
 * exports `run(frame: i32, start: f64, end: f64)`, which runs those units and returns a `LoopStatus`. The frame is the
 * calling thread's own part of the memory: its copy of the arguments block, and then the loop's local arrays.
 */
export interface WasmProgram {
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly frameBytes: number;
}

/** No array lies this close to the start of the memory, so code may reach an element from an address this far before it. */
export const RESERVED_BYTES = 4096;
