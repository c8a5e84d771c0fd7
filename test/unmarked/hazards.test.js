// Programs that could tell whether they have been wrapped.

import { spawnSync } from 'node:child_process';
import { setFlagsFromString } from 'node:v8';
import { alloc, kernel } from 'lanewise';
import { describe, expect, it } from 'vitest';
import { TABLE_FUNCTIONS } from '#dist/compiler/guards/tables';
import { withTuning } from '#dist/entries/tuning';
import { expectSame, forced, reals, taken } from './support.js';

describe('looking at a function', () => {
  it('runs no getter and no trap', () => {
    const log = [];
    const holder = {
      get rows() {
        log.push('rows');
        return [1, 2];
      },
    };
    const traps = new Proxy(
      {},
      {
        get:
          (_, trap) =>
          (target, ...rest) =>
            log.push(trap) && Reflect[trap](target, ...rest),
      },
    );
    const [spy, spied] = [new Proxy({ x: 2, list: [3] }, traps), new Proxy(() => [1], traps)];
    const forwarding = {
      get rows() {
        return holder.rows;
      },
    };
    const bound = Object.defineProperty({}, 'x', { get: (() => log.push('bound')).bind(null) });
    const heir = Object.create(spy);
    const reads = [() => spy.x, () => heir.x, () => spied()[0], () => forwarding.rows[0], () => bound.x];
    const programs = [
      () => {
        for (const x of holder.rows.values()) log.push(x);
        for (const x of spy.list.values()) log.push(x);
        for (const x of spied()) log.push(x);
      },
      ...reads.map((read) => () => {
        let sum = 0;
        for (let i = 0; i < 3; i++) sum += read();
        return sum;
      }),
    ];
    for (const program of programs) {
      const [got, want] = [forced(program), program].map((call) => [call(), log.splice(0)]);
      expect(got).toEqual(want);
    }
  });

  it.each([['--experimental-permission', '--allow-fs-read=*'], ['--disallow-code-generation-from-strings']])(
    'leaves it as it is under %s',
    (...flags) => {
      const script = `
        import { kernel } from 'lanewise';
        const numbers = () => [1, 2, 3];
        console.log(kernel(() => { let sum = 0; for (const x of numbers()) sum += x; return sum; })());`;
      const env = { ...process.env, LANEWISE_FORCE: '1', LANEWISE_VERIFY: '' };
      const known = flags.map((flag) => (process.allowedNodeEnvironmentFlags.has(flag) ? flag : '--permission'));
      const { stdout, stderr } = spawnSync(process.execPath, [...known, '--input-type=module', '-e', script], { env });
      expect(String(stdout), String(stderr)).toBe('6\n');
    },
  );
});

describe('a copy', () => {
  it('passes on as many arguments as the stack holds', () => {
    expectSame(
      (list) => [].push(...list),
      () => [new Uint8Array(90_000)],
    );
  });

  it('lets a class extend a variable that is assigned again', () => {
    let Base = Object;
    const make = () => new (class extends Base {})() instanceof Map;
    expectSame(make);
    Base = Map;
    expectSame(make);
  });

  it('keeps the stack of an error that leaves out its own constructor', () => {
    function Failure() {
      Error.captureStackTrace(this, Failure);
    }
    expectSame(() => new Failure().stack.includes('\n'));
  });

  it('is the same for odd texts', () => {
    const texts = [
      'var s=0,i;for(i=0,s=1;i<9;i++)if(i&1)continue;else s+=i;return[s,i]',
      'let s = 0; a: b: for (let i = 0; i < 9; i++) { if (i & 1) continue a; if (i > 5) break b; s += i } return s',
      'const f = []; for (let i = 0; i < 3; i++) f.push(() => i); return f.map((g) => g())',
      'let s = 0; for (let i = -0; i < 3; i++) s = Math.min(s, 1 / i); return s',
      'const a = new Float64Array(40); for (let i = -0; i < 40; i++) a[i] = 1 / i; return a',
      'let x = 1, k = 0; do x ^= k * 5; while (++k < 150); return [x, k]',
      'let i = 0.5; const a = new Float64Array(40); for (; i < 39.7; i++) a[i | 0] = i; return [i, a]',
      'let s = 0; for (var i = 0; i < 5; i++) { var kept; s += kept | 0; kept = i } return [s, kept]',
      'var kept = 7, s = 0; for (var i = 0; i < 5; i++) { if (i > 9) { var kept = 1 } s += kept } return [s, kept]',
      'for (var x of [1, 2, 3]) var y = x; return [x, y]',
      'let s = 0; for (let i = 0; i < 3; i++) { function f() { return i } s += f() } return [s, f()]',
      'const $lanewiseCopy = 2, $lanewiseCopyRun0 = 3; let s = 0; while (s < 9) s += $lanewiseCopy * $lanewiseCopyRun0; return s',
      'let i = 0; do i++\nwhile (i < 5) i *= 2\nreturn i',
      'let s = 0; try { for (let i = 0; i < 9; i++) { s++; if (i === 4) return s } } finally { s = -1 }',
      'let s = 0; switch (1) { case 1: for (const x of [1, 2]) { s += x; break } s *= 3 } return s',
      'let s = 0; const g = () => s; for (let i = 0; i < 5; i++) s += [g][0]() + 1; return s',
      'let f = () => 1, s = 0; for (let i = 0; i < 5; i++) { s += f(); f = () => 2 } return s',
      'let s = 0; for (let i = 0; i < 5; i++) s += late(); var late = () => 1; return s',
      'let s = 0; for (let i = 0; i < 5; i++) s += late; const late = 1; return s',
      'let s = 0; if (s) { var f = () => 1 } for (let i = 0; i < 5; i++) s += f ? f() : 2; return s',
      'for (var i = 0; i < 5; i++) arguments[0] = i; return [p, i]',
      'let s = 0; for (var i = 0; i < 5; i++) { p = i; s += arguments[0] } return s',
      'const a = [1, 2, 3]; let s = 0; for (const x of a) { s += x; if (a.length < 7) a.push(x) } return [s, a]',
      'let a = [1, 2, 3], s = 0; for (const x of a) { s += x; a = [] } return [s, a]',
      'const a = [1, 2, 3, 4]; return [a.map((x) => a.pop() + x), a]',
      'const o = { n: 0 }; for (o.n of [1, 2]) ; return o',
      'let s = 0; for (let i = 0; i < 3; i++) s += typeof nowhere === "undefined" ? 1 : 2; return s',
      'const o = { f() { return this === o } }; return [(o.f)(), (o?.f)(), o.f?.(), o.g?.(), (0, o.f)(), o?.f()]',
      'let f; (f) = function () {}; const g = (0, () => {}); return [f.name, g.name]',
      'let k; for (let i = 0; i < 3; i++) k = function () {}; return k.name',
      'const o = {}; let last; for (let i = 0; i < 3; i++) last = i < 9 ? o : null; return last === o',
      'let a, b; for (let i = 0; i < 3; i++) a = b = { i }; return a === b',
    ];
    for (const text of texts) expectSame(new Function('p', text), () => [1]);
  });
});

describe('a loop', () => {
  it("goes through an array's entries, keys and values", () => {
    const loops = expectSame(
      (a) => {
        let sum = 0;
        for (const [i, x] of a.entries()) a[i] = x * i;
        for (const i of Array(7).keys()) sum += a[i];
        for (const x of a.values()) sum += x;
        return sum;
      },
      () => [reals(50)],
      { after: 3 },
    );
    expect(taken(loops)).toHaveLength(3);
  });

  it('goes through what other methods of those names give', () => {
    const total = (a) => {
      let sum = 0;
      for (const x of a.keys()) sum += x;
      return sum;
    };
    const others = [Object.assign([1, 2], { keys: () => [7, 8].values() }), { keys: () => [5] }, new Set([3])];
    const k = forced(total);
    expect([[1, 2], ...others].map((each) => k(each))).toEqual([1, 15, 5, 3]);
  });

  it('may leave a string in a variable', () => {
    expectSame(() => {
      let last = -1;
      for (let i = 0; i < 50; i++) if (i === 7) last = `at ${i}`;
      return last;
    });
  });

  it('is never undone in shared memory', () => {
    const gather = (out, from, at) => {
      for (let i = 0; i < at.length; i++) out[at[i]] = from[i];
    };
    const [k, out] = [forced(gather), alloc(Float64Array, 4)];
    k(out, Float64Array.of(5, 6), Int32Array.of(3, 1));
    expect([...out]).toEqual([0, 6, 0, 5]);
    expect(k.explain().loops[0].reason).toMatch(/shared memory/);
  });

  it('goes on calling back once its buffer is detached', () => {
    expectSame(() => {
      const [a, seen] = [new Uint8Array(4), []];
      a.forEach((x, i) => {
        if (i === 1) structuredClone(a.buffer, { transfer: [a.buffer] });
        seen.push(x);
      });
      return seen;
    });
  });
});

it('hands a store to a member of the function on', () => {
  const round = (x) => x.toFixed(round.digits);
  round.digits = 1;
  const k = kernel(round);
  k.digits = 3;
  expect([k(1), round.digits]).toEqual(['1.000', 3]);
});

it('forces a loop that the first call has not reached', () => {
  const k = forced((a) => {
    if (a) for (let i = 0; i < a.length; i++) a[i] = i;
  });
  k(undefined);
  k(new Int32Array(9));
  expect(taken(k.explain().loops)).toHaveLength(1);
});

it("leaves the numbers of a caller's arrays unboxed, also once its checks are optimised", () => {
  setFlagsFromString('--allow-natives-syntax');
  const engine = (name) => new Function('value', `return %${name}(value)`);
  const [prepare, optimise] = ['PrepareFunctionForOptimization', 'OptimizeFunctionOnNextCall'].map(engine);
  const { hasPlainElements, areWritable, withGapsMarked, kindTags, flatten } = TABLE_FUNCTIONS;
  for (const check of [hasPlainElements, areWritable, withGapsMarked, kindTags, flatten]) {
    const run = (row) => check(check === flatten ? [row] : row, {});
    const [doubles, objects] = [() => Array.of(0.5, 1.5), () => Array.of({}, {})];
    prepare(check);
    for (const make of [doubles, objects, doubles, objects]) run(make());
    optimise(check);
    const row = doubles();
    run(row);
    expect(engine('HasDoubleElements')(row), check.name).toBe(true);
  }
});

it('checks an index in a serial stage, though only a later stage has a use for it as a double', () => {
  const visit = (seen, order, nodes, out) => {
    for (let i = 0; i < order.length; i++) {
      if (!seen[order[i] * 2]) continue;
      nodes[i].x = ((nodes[i].x | 0) + 1) | 0;
      out[i] = 1;
      seen[order[i] * 2] = 1;
      seen[order[i] * 2 + 1] = 1;
    }
  };
  const list = (length, at) => Array.from({ length }, (_, k) => at(k));
  const args = () => [
    list(134, (k) => k % 3),
    Int32Array.from(list(67, (k) => (k * 5) % 67)),
    list(67, (x) => ({ x })),
    new Int32Array(67),
  ];
  const k = withTuning(kernel(visit, { target: 'wasm' }), { forceAfter: 0, interleaveFactor: 1, verify: true });
  const [expected, actual] = [args(), args()];
  visit(...expected);
  k(...actual);
  expect(actual).toEqual(expected);
  expect(taken(k.explain().loops)).toHaveLength(1);
});

describe('an object that is pushed and also kept', () => {
  it.each([
    ['as the best so far', 'o.push(p); if (p.d > kept.d) kept = p;'],
    ['before it is pushed', 'if (p.d > kept.d) kept = p; o.push(p);'],
    ['as the last', 'o[i] = p; kept = p;'],
    ['in a property', 'o.push(p); state.kept = p;'],
  ])('%s is one object', (_, statements) => {
    const collect = new Function(
      'a',
      `'use strict'; const o = [], state = { kept: null }; let kept = { i: -1, d: -1 };
      for (let i = 0; i < a.length; i++) { const p = { i, d: a[i] }; ${statements} }
      return [o.indexOf(kept), o.indexOf(state.kept)];`,
    );
    expect(taken(expectSame(collect, () => [reals(80)]))).toHaveLength(1);
  });
});

it('sees a global come and go', () => {
  const fill = (a) => {
    for (let i = 0; i < a.length; i++) a[i] = typeof LATE_GLOBAL === 'undefined' ? -1 : LATE_GLOBAL;
    return a[79];
  };
  const copy = (a) => {
    for (let i = 0; i < a.length; i++) a[i] = LATE_GLOBAL;
    return a[79];
  };
  const [filling, copying] = [forced(fill), forced(copy)];
  expect(filling(reals(80))).toBe(-1);
  globalThis.LATE_GLOBAL = 5;
  expect([filling(reals(80)), copying(reals(80))]).toEqual([5, 5]);
  delete globalThis.LATE_GLOBAL;
  expect(filling(reals(80))).toBe(-1);
  expect(() => copying(reals(80))).toThrow(ReferenceError);
});

it('leaves a closure in the head of a loop with the variables from before the first trip', () => {
  expectSame(() => {
    let sum = 0;
    for (let i = 0, first = () => i; i < 80; i++) sum += first();
    for (let round = 0; round < 80; round++) for (let i = 1, first = () => i; i < 4; i++) sum += first();
    return sum;
  });
});

it("quotes the user's call of what is no function, in an asynchronous call too", async () => {
  const k = forced((a, o) => {
    for (let i = 0; i < a.length; i++) a[i]++;
    return o.nope();
  });
  await expect(k.async(reals(80), {})).rejects.toThrow('o.nope is not a function');
});

it('translates a long row of tested reads in a loop that keeps an object', () => {
  const smear = (a, out, k) => {
    let last = -1;
    for (let round = 0; round < 2; round++) {
      let next = out.length - 1;
      do {
        const i = next;
        let bits = 0;
        for (let d = -k; d <= k; d++) bits ^= a[i + d] ?? 31;
        out[i] += bits;
        if (i === k) last = { i };
      } while (--next > -1);
    }
    return last;
  };
  expect(taken(expectSame(smear, () => [reals(42, Uint8Array), reals(17), 6]))).toHaveLength(1);
});
