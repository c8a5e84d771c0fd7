// For `node --import`: gives a whole program both GPU targets, on a machine that has no GPU.
import { GPU_TARGETS, OUTSIDE_VITEST, requireDevice } from './devices.js';

for (const target of GPU_TARGETS) requireDevice(OUTSIDE_VITEST, target);
