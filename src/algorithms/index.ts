export { type ScanOptions, scan } from './scan.ts';
export { sort } from './sort.ts';
