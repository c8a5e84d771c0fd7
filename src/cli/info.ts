import { resolve } from 'node:path';
import { targets } from '../launch/targets.ts';
import { findCompiler } from '../native/compiler.ts';
import { nativeObstacle, nativeTargets } from '../native/cpu.ts';
import { VERSION } from '../native/version.ts';
import { prebuiltFolder } from '../prebuilt/folder.ts';
import { setMainScript } from '../prebuilt/location.ts';
import { currentSettings } from '../runtime/settings.ts';
import { describeFolders, foldersInUse } from './cache.ts';
import type { Command } from './command.ts';
import { columns, type Row } from './format.ts';

const VARIABLES = ['LANEWISE_TARGET', 'LANEWISE_THREADS', 'LANEWISE_CACHE', 'LANEWISE_CC', 'LANEWISE_PREBUILT'];

export const info: Command = {
  summary: 'Show the CPU targets, threads, C compiler and cache of this machine',
  maxOperands: 0,
  options: { json: { type: 'boolean', description: 'Print JSON' } },
  run({ options }) {
    const report = survey();
    console.log(options.json ? JSON.stringify(report, null, 2) : columns(rowsOf(report)));
  },
};

function survey() {
  // The prebuilt code that counts is that of the package in this folder.
  setMainScript(resolve('package.json'));
  const { compiler, reason } = findCompiler();
  return {
    version: VERSION,
    node: process.versions.node,
    platform: `${process.platform}-${process.arch}`,
    nativeTargets: nativeTargets(),
    targets: targets(),
    threads: currentSettings().threads,
    compiler: compiler ? { family: compiler.family, version: compiler.version, path: compiler.path } : null,
    compilerProblem: reason ?? null,
    prebuilt: prebuiltFolder()?.path ?? null,
    cache: foldersInUse(),
    environment: Object.fromEntries(
      VARIABLES.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])),
    ),
  };
}

function rowsOf(report: ReturnType<typeof survey>): Row[] {
  const { compiler, compilerProblem } = report;
  const effect = report.targets[0] === 'wasm' ? '\nSo kernels run as WebAssembly.' : '';
  const cure = nativeObstacle() ? '' : '\nFor native speed, install GCC or Clang, or point LANEWISE_CC at one.';
  const environment = Object.entries(report.environment).map(([name, value]) => `${name}=${value}`);
  return [
    ['Lanewise', report.version],
    ['Node', `${report.node} on ${report.platform}`],
    ['CPU targets', report.nativeTargets.join(', ') || 'none that is native'],
    ['Usable targets', report.targets.join(', ')],
    ['Threads', String(report.threads)],
    [
      'C compiler',
      compiler
        ? `${compiler.family} ${compiler.version} (${compiler.path})`
        : `none: ${compilerProblem}${effect}${cure}`,
    ],
    ['Prebuilt code', report.prebuilt ?? 'none'],
    ['Cache', describeFolders(report.cache)],
    ['Environment', environment.join('\n') || 'nothing set'],
  ];
}
