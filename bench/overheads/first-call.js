// Prints how long the import and the first call of a kernel take in this process.
import { SETS } from '../loops/workloads.js';

const { args, precision } = SETS.classic.blackscholes;
const input = args(1024);

const start = performance.now();
const { kernel } = await import('lanewise');
const { blackscholes } = await import('../loops/classic.js');
const imported = performance.now();
kernel(blackscholes, { precision })(...input);
console.log(JSON.stringify({ importMs: imported - start, callMs: performance.now() - imported }));
