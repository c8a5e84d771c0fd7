// Prints the memory that one worker adds to this process, and the CPU that the process uses once the pool is idle.
import { setTimeout } from 'node:timers/promises';
import { risingWork, warmUp } from './rising-work.js';

const out = new Float64Array(8192);
warmUp(risingWork.with({ threads: 1 }), out);
const alone = process.memoryUsage.rss();
warmUp(risingWork.with({ threads: 2 }), out);
const workerMegabytes = (process.memoryUsage.rss() - alone) / 1e6;

// V8 goes on optimising and collecting for a moment after the last call.
await setTimeout(500);
const start = performance.now();
const before = process.cpuUsage();
await setTimeout(2000);
const { user, system } = process.cpuUsage(before);
const idlePercent = (100 * (user + system)) / 1e3 / (performance.now() - start);
console.log(JSON.stringify({ workerMegabytes, idlePercent }));
