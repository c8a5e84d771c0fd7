/** The part of the WebAssembly API that Lanewise uses. TypeScript declares it only along with the DOM. */
export interface WasmMemory {
  readonly buffer: SharedArrayBuffer;
  /** Returns the number of pages before. */
  grow(pages: number): number;
}

export interface WasmModule {
  readonly [Symbol.toStringTag]: 'WebAssembly.Module';
}

interface Engine {
  Memory: new (limits: { initial: number; maximum: number; shared: true }) => WasmMemory;
  Module: new (bytes: Uint8Array) => WasmModule;
  Instance: new (module: WasmModule, imports: object) => { readonly exports: Record<string, unknown> };
  validate(bytes: Uint8Array): boolean;
}

/** Undefined under `node --jitless`. */
export const engine: Engine | undefined = Reflect.get(globalThis, 'WebAssembly');
