import { LoopStatus } from '../runtime/loop-abi.ts';
import { Arena } from './arena.ts';
import { engine, type WasmMemory, type WasmModule } from './engine.ts';

/**
 * Where the header of a Wasm loop's block, as doubles, says that the frames are. Seat `n` has the one at
 * `frames + n * frameBytes`.
 */
export const WasmHeader = { frames: 0, frameBytes: 1 } as const;

/** Runs units of a loop. The block is outside Wasm's memory; after a fault it holds the report, as a native one does. */
export type WasmEntry = (block: Float64Array, seat: number, start: number, end: number) => LoopStatus;

type Run = (frame: number, start: number, end: number) => LoopStatus;

/** Instantiates a module for the calling thread. `poll` answers whether a long loop should go on. */
export function instantiate(module: WasmModule, memory: WasmMemory, poll: () => boolean): WasmEntry {
  const arena = Arena.over(memory);
  const run = new engine!.Instance(module, { host: { memory, poll } }).exports.run as Run;
  return (block, seat, start, end) => {
    arena.refresh();
    const { doubles } = arena;
    const frameBytes = block[WasmHeader.frameBytes]!;
    const frame = block[WasmHeader.frames]! + seat * frameBytes;
    const first = frame / 8;
    const slots = Math.min(block.length, frameBytes / 8);
    for (let slot = 0; slot < slots; slot++) doubles[first + slot] = block[slot]!;
    const status = run(frame, start, end);
    if (status === LoopStatus.fault) block.set(doubles.subarray(first, first + slots));
    return status;
  };
}
