// The long run of random kernels. README.md describes it and its flags.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { findCompiler } from '#dist/native/compiler';
import { IDIOMS } from './idioms.js';
import { Sandbox } from './sandbox.js';
import { cpuTargets, surveySeeds, trySeed } from './search.js';

const USAGE =
  'npm run fuzz -- [--count N] [--seed N] [--targets NAME,...] [--every-target] [--idiom NAME] [--opt 0|1] [--shrink SECONDS] [--survey]';
const REPORT_EVERY = 500;

function readCommandLine() {
  try {
    const text = (fallback) => ({ type: 'string', default: fallback });
    const { values } = parseArgs({
      options: {
        count: text('20000'),
        seed: text('0'),
        targets: text(cpuTargets().join()),
        'every-target': { type: 'boolean' },
        idiom: text(),
        opt: text(),
        shrink: text('120'),
        survey: { type: 'boolean' },
        help: { type: 'boolean' },
      },
    });
    if (values.help) {
      console.log(`Usage: ${USAGE}\ntools/fuzz/README.md describes the flags.`);
      process.exit();
    }
    const whole = (name) => {
      if (!/^\d{1,9}$/.test(values[name])) throw new Error(`--${name} takes a whole number, not "${values[name]}".`);
      return Number(values[name]);
    };
    const targets = values.targets.split(',');
    const unknown = targets.find((target) => !cpuTargets().includes(target));
    if (unknown !== undefined)
      throw new Error(`There is no CPU target "${unknown}" here. Choose from ${cpuTargets().join(', ')}.`);
    const { idiom } = values;
    if (idiom !== undefined && !Object.hasOwn(IDIOMS, idiom))
      throw new Error(`There is no idiom "${idiom}". Choose from ${Object.keys(IDIOMS).join(', ')}.`);
    const choice = { targets, idiom, everyTarget: values['every-target'], shrinkSeconds: whole('shrink') };
    return {
      count: whole('count'),
      first: whole('seed'),
      level: values.opt && whole('opt'),
      survey: values.survey,
      choice,
    };
  } catch (error) {
    console.error(`${error.message}\nUsage: ${USAGE}`);
    return process.exit(2);
  }
}

/** The environment for a C compiler that is the usual one, but optimises at `level`. */
function compilerAt(level, folder) {
  const script = join(folder, 'cc');
  writeFileSync(script, `#!/bin/sh\nexec "$LANEWISE_FUZZ_CC" "$@" -O${level}\n`, { mode: 0o700 });
  return { LANEWISE_CC: script, LANEWISE_FUZZ_CC: findCompiler().compiler?.path };
}

const { count, first, level, survey, choice } = readCommandLine();
// A cache of its own, or the run would push the user's kernels out of theirs.
const folder = mkdtempSync(join(tmpdir(), 'lanewise-fuzz-'));
const sandbox = new Sandbox({ LANEWISE_CACHE: folder, ...(level !== undefined && compilerAt(level, folder)) });
process.on('exit', () => {
  sandbox.close();
  rmSync(folder, { recursive: true, force: true });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const where = `${choice.everyTarget ? 'each' : 'one'} of ${choice.targets.join(', ')}`;
console.log(
  `Seeds ${first} to ${first + count - 1}, on ${where}${level === undefined ? '' : `, with C at -O${level}`}`,
);
if (survey) {
  const seeds = Array.from({ length: count }, (_, k) => first + k);
  console.table(await surveySeeds(sandbox, seeds, choice));
  process.exit();
}
const failures = [];
for (let done = 1; done <= count; done++) {
  const seed = first + done - 1;
  const report = await trySeed(sandbox, seed, choice);
  if (report) {
    failures.push(seed);
    console.log(`\n${report}\n`);
  }
  if (done % REPORT_EVERY === 0 || done === count)
    console.log(`${done} kernels in ${Math.round(process.uptime())} s, ${failures.length} failed`);
}
if (failures.length > 0) console.log(`The seeds that failed: ${failures.join(' ')}`);
process.exit(failures.length > 0 ? 1 : 0);
