import { compileToCuda } from '../../../compiler/targets/cuda/target.ts';
import { gpuBackend } from '../backend.ts';
import { CudaDevice } from './device.ts';
import { bindDriverApi, type DriverApi, describeResult, RESULTS } from './driver-api.ts';
import { loadDriver, loadNvrtc } from './libraries.ts';
import { Nvrtc } from './nvrtc.ts';

let found: { api: DriverApi; nvrtc: Nvrtc } | string | undefined;
let device: CudaDevice | undefined;

function findCuda(): NonNullable<typeof found> {
  const driver = loadDriver();
  if (typeof driver === 'string') return driver;
  const api = bindDriverApi(driver);
  const result = api.init(0);
  if (result === RESULTS.noDevice) return 'the NVIDIA driver sees no GPU';
  if (result !== RESULTS.success) return `the NVIDIA driver did not start: ${describeResult(api, result)}`;
  const version = driverVersion(api);
  const library = loadNvrtc(version);
  if (typeof library === 'string') return library;
  const nvrtc = new Nvrtc(library);
  const { major } = nvrtc.version;
  if (major <= version) return { api, nvrtc };
  return `the NVIDIA driver is for CUDA ${version}, and cannot load the code of NVRTC ${major}. Update the driver, or install an older NVRTC`;
}

/** The newest major version of CUDA that the driver supports. */
function driverVersion(api: DriverApi): number {
  const version = new Int32Array(1);
  api.version(version);
  return Math.floor(version[0]! / 1000);
}

function obstacle(): string | undefined {
  found ??= findCuda();
  return typeof found === 'string' ? found : device?.loss && 'its GPU is lost to this process';
}

/** A process that has lost its GPU cannot open it again. */
function open(): CudaDevice {
  const { api, nvrtc } = found as Exclude<typeof found, string | undefined>;
  device ??= new CudaDevice(api, nvrtc);
  if (device.loss) throw device.loss;
  return device;
}

export const CUDA_BACKEND = gpuBackend({ target: 'cuda', blocks: true, obstacle, open }, 'cuda', compileToCuda);
