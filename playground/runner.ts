/** The worker that runs the editor's code, so that the page can stop an endless loop. */
import { settings, targets } from 'lanewise';
import { gpuTargets } from 'lanewise/gpu';
import { FILE, loadKernel } from './load-kernel.ts';
import type { Job, Report } from './protocol.ts';

const TIMING_MILLIS = 250;
const LEAST_RUNS = 2;

function report(message: Report): void {
  postMessage(message);
}

async function run({ text, width, height, options }: Job): Promise<void> {
  const loaded = await loadKernel(text);
  const kernel = loaded.kernel.with(options);
  const blank = (): Uint8ClampedArray<ArrayBuffer> => new Uint8ClampedArray(4 * width * height);
  const [pixels, expected, scratch] = [blank(), blank(), blank()];
  // A browser's GPU can only be awaited.
  const draw = options.target === 'webgpu' ? kernel.async : kernel;

  await draw(pixels, width, height);
  const { target, lanes, threads, remarks } = kernel.explain(pixels, width, height);
  report({
    kind: 'drawn',
    pixels,
    engine: `${target}, ${counted(lanes, 'lane')}, ${counted(threads, 'thread')}`,
    remarks: remarks.map(({ location, message }) => ({
      line: location.file === FILE ? location.line : undefined,
      message,
    })),
  });

  const kernelMillis = await bestTime(() => draw(scratch, width, height));
  loaded.plain(expected, width, height);
  const plainMillis = await bestTime(() => loaded.plain(scratch, width, height));
  const wanted = new Uint32Array(expected.buffer);
  const differingPixels = new Uint32Array(pixels.buffer).filter((pixel, k) => pixel !== wanted[k]).length;
  report({ kind: 'timed', kernelMillis, plainMillis, differingPixels });
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

async function bestTime(action: () => unknown): Promise<number> {
  const deadline = performance.now() + TIMING_MILLIS;
  let best = Infinity;
  for (let runs = 0; runs < LEAST_RUNS || performance.now() < deadline; runs++) {
    // The pool's workers start only while the event loop runs.
    await new Promise((resolve) => setTimeout(resolve));
    const start = performance.now();
    await action();
    best = Math.min(best, performance.now() - start);
  }
  return best;
}

addEventListener('message', ({ data }: MessageEvent<Job>) => {
  run(data).catch((error: unknown) => report({ kind: 'failed', message: String(error) }));
});
void gpuTargets().then((gpus) =>
  report({ kind: 'ready', targets: [...targets(), ...gpus], threads: settings().threads }),
);
