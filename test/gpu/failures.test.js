// A device that is full or lost. The last test of `cuda` loses its GPU for good.
import { kernel, parallel, targets } from 'lanewise';
import { GpuError, toDevice } from 'lanewise/gpu';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { globals } from 'webgpu';
import { requireDevice } from './devices.js';

const double = kernel((values) => {
  for (const i of parallel(values.length)) values[i] *= 2;
});

async function expectToWork(target) {
  const values = Int32Array.of(1, 2, 3);
  await double.with({ target }).async(values);
  expect([...values]).toEqual([2, 4, 6]);
}

async function expectGpuError(promise, pattern) {
  await expect(promise).rejects.toThrow(GpuError);
  await expect(promise).rejects.toThrow(pattern);
}

afterEach(() => vi.restoreAllMocks());

describe('webgpu', () => {
  const target = 'webgpu';
  const { async: run } = double.with({ target });

  /** The device that the target is using. */
  async function openDevice(context) {
    requireDevice(context, target);
    const spy = vi.spyOn(globals.GPUDevice.prototype, 'createBuffer');
    await expectToWork(target);
    return spy.mock.contexts[0];
  }

  // Only a device that is being opened is tried, so this comes first.
  test('with a software driver that cuts loops short', async (context) => {
    requireDevice(context, target);
    const { prototype } = globals.GPUDevice;
    const { createShaderModule } = prototype;
    vi.spyOn(prototype, 'createShaderModule').mockImplementationOnce(function ({ code }) {
      return createShaderModule.call(this, { code: code.replace(/k < \d+/, 'k < 65535') });
    });
    await expectGpuError(run(new Int32Array(1)), 'ends loops after 65535 trips');
    await expectToWork(target);
  });

  test("with an array past the device's limit", async (context) => {
    const limit = (await openDevice(context)).limits.maxStorageBufferBindingSize;
    await expectGpuError(run(new Int32Array(limit / 4 + 1)), `buffers of up to ${limit} bytes`);
    await expectToWork(target);
  });

  test('with more arrays than the device can bind', async (context) => {
    const limit = (await openDevice(context)).limits.maxStorageBuffersPerShaderStage;
    const names = Array.from({ length: limit + 1 }, (_, k) => `a${k}`);
    const stores = names.map((name) => `${name}[i] = i;`).join(' ');
    const fill = new Function('parallel', `return (${names}) => { for (const i of parallel(2)) { ${stores} } }`)(
      parallel,
    );
    const call = kernel(fill, { target }).async(...names.map(() => new Int32Array(2)));
    await expectGpuError(call, `uses ${limit + 1} arrays, but this WebGPU device can give it only ${limit}`);
  });

  test('with no memory left', async (context) => {
    const device = await openDevice(context);
    const { popErrorScope } = globals.GPUDevice.prototype;
    vi.spyOn(device, 'popErrorScope').mockImplementationOnce(() =>
      popErrorScope.call(device).then(() => ({ message: 'full' })),
    );
    await expectGpuError(run(new Int32Array(1024)), "no memory left for 'values' (4 KiB)");
    await expectToWork(target);
  });

  test('with a device that is lost during a call', async (context) => {
    const device = await openDevice(context);
    const kept = await toDevice(Int32Array.of(1), target);
    vi.spyOn(device, 'createBindGroup').mockImplementationOnce((descriptor) => {
      device.destroy();
      return globals.GPUDevice.prototype.createBindGroup.call(device, descriptor);
    });
    const values = Int32Array.of(1, 2);
    await expectGpuError(run(values), 'The WebGPU device was lost');
    expect([...values]).toEqual([1, 2]);
    await expectToWork(target);
    await expectGpuError(kept.read(), 'lost with its device');
    await expectGpuError(run(kept), 'lost with its device');
    await kept.write(Int32Array.of(4));
    await run(kept);
    expect(await kept.read()).toEqual(Int32Array.of(8));
  });
});

describe('cuda', () => {
  const target = 'cuda';
  const { async: run } = double.with({ target });

  test('with no memory left', async (context) => {
    const driver = requireDevice(context, target);
    driver.setCapacity(2 ** 20);
    await expectGpuError(
      run(new Int32Array(2 ** 19)),
      "no memory left for 'values' (2 MiB): 1 MiB of its 1 MiB are free",
    );
    await expectGpuError(toDevice(new Int32Array(2 ** 19), target), 'no memory left for a device array');
    await expectToWork(target);
  });

  test('with no memory left to start a loop', async (context) => {
    const driver = requireDevice(context, target);
    driver.setCapacity(driver.bytesInUse() + 1024);
    await expectGpuError(run(new Int32Array(256)), "no memory left for the loop's local arrays");
    await expectToWork(target);
  });

  test('with a loop that times out', async (context) => {
    requireDevice(context, target).timeOutNextLaunch();
    const kept = await toDevice(Int32Array.of(1), target);
    await expectGpuError(run(Int32Array.of(1)), /CUDA_ERROR_LAUNCH_TIMEOUT.*lost to this process/);
    await expectGpuError(kept.read(), 'lost with its device');
    await expect(run(Int32Array.of(1))).rejects.toThrow('lost to this process');
    expect(targets()).not.toContain(target);
    await expectToWork('auto');
  });
});
