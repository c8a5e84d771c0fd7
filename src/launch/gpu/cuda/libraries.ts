/** Finds NVIDIA's two libraries. */
import { join } from 'node:path';
import { ffi } from '../../../native/ffi.ts';

export type Library = ReturnType<ReturnType<typeof ffi>['load']>;

const WINDOWS = process.platform === 'win32';
const DRIVER = WINDOWS ? 'nvcuda.dll' : 'libcuda.so.1';
const NVRTC = WINDOWS ? ['nvrtc64_130_0.dll', 'nvrtc64_120_0.dll'] : ['libnvrtc.so.13', 'libnvrtc.so.12'];

function loadFirst(names: readonly string[]): Library | undefined {
  for (const name of names) {
    try {
      return ffi().load(name);
    } catch {
      // The next name may be the one.
    }
  }
  return undefined;
}

/** The library, or why there is none. */
export function loadDriver(): Library | string {
  return loadFirst([DRIVER]) ?? `there is no NVIDIA driver (${DRIVER} could not be loaded)`;
}

export function loadNvrtc(): Library | string {
  const { LANEWISE_NVRTC: chosen, CUDA_PATH, CUDA_HOME, CONDA_PREFIX } = process.env;
  if (chosen) return loadFirst([chosen]) ?? `LANEWISE_NVRTC names ${chosen}, which could not be loaded`;
  const folders = [CUDA_PATH, CUDA_HOME, CONDA_PREFIX, '/usr/local/cuda'].flatMap((root) =>
    root ? ['lib64', 'lib', 'bin'].map((folder) => join(root, folder)) : [],
  );
  return (
    loadFirst([...NVRTC, ...folders.flatMap((folder) => NVRTC.map((name) => join(folder, name)))]) ??
    `NVIDIA's compiler NVRTC was not found (${NVRTC.join(' or ')}). Install the CUDA Toolkit or conda-forge's cuda-nvrtc, or give its path in LANEWISE_NVRTC`
  );
}
