import { describe, expect, test } from 'vitest';
import { instrsIn } from '#dist/compiler/ir/edit';
import { runInLockStep } from './support/lock-step.js';
import { afterPasses, inLoop } from './support/passes.js';

const DECLARATIONS = [
  'param $u:i32',
  ...['in', 'first', 'second', 0, 1, 2, 3, 4, 5].map((name) => `array @${name}:i32`),
].join('\n');
const CONDITIONS = {
  divergent: '%x:i32 = load @in %i\n%c:bool = lt %x 0:i32',
  uniform: '%x:i32 = load @in %i\n%c:bool = lt $u 0:i32',
};

/** The shape of the loop's body after the passes, which must have kept every lane's effects. */
function outcome(text, passes, options) {
  const fn = afterPasses(text, [...passes, 'simplify', 'simplify-cfg'], options);
  for (const $u of [-1, 1]) {
    const inputs = { $u, '@in': [3, -1, -4, 1, 5, -9, 2, -6] };
    expect(runInLockStep(fn, 8, inputs)).toEqual(runInLockStep(afterPasses(text, []), 8, inputs));
  }
  const count = (op) => instrsIn(fn.blocks).filter((instr) => instr.op === op).length;
  const branches = fn.blocks.filter(({ end, mark }) => end.op === 'branch' && !mark).length;
  return { branches, stores: count('store'), count };
}

/** `if (c) first[i] = 1;  …some stores…  if (c) second[i] = 2;`, the second test being on a phi. */
function testedTwice(condition, storesBetween) {
  const between = Array.from({ length: storesBetween }, (_, k) => `store @${k} %i %x`).join('\n');
  const body = `${CONDITIONS[condition]}
      branch %c then middle
    then: <- body
      store @first %i 1:i32
      jump middle
    middle: <- then body
      %again:bool = phi 1:bool 0:bool
      ${between}
      branch %again later latch
    later: <- middle
      store @second %i 2:i32
      jump latch`;
  return inLoop(DECLARATIONS, body, 'later middle');
}

describe('jump threading', () => {
  const threaded = (stores) => ({ branches: 1, stores: 2 + 2 * stores });
  const untouched = (stores) => ({ branches: 2, stores: 2 + stores });

  const SHAPES = { threaded, untouched };

  test.each([
    ['divergent', 6, 'untouched'],
    ['divergent', 1, 'untouched'],
    ['divergent', 0, 'threaded'],
    ['uniform', 6, 'threaded'],
    ['uniform', 1, 'threaded'],
    ['uniform', 0, 'threaded'],
  ])('a %s condition with %i stores between its tests is %s', (condition, stores, expected) => {
    expect(outcome(testedTwice(condition, stores), ['thread-jumps'])).toMatchObject(SHAPES[expected](stores));
  });

  test('a target whose branches do not diverge threads freely', () => {
    const options = { branchesDiverge: false };
    expect(outcome(testedTwice('divergent', 6), ['thread-jumps'], options)).toMatchObject(threaded(6));
  });

  test('the switches override the analysis', () => {
    expect(outcome(testedTwice('divergent', 6), ['thread-jumps'], { threading: 'always' })).toMatchObject(threaded(6));
    expect(outcome(testedTwice('uniform', 0), ['thread-jumps'], { threading: 'never' })).toMatchObject(untouched(0));
  });

  test('a second test of the same value counts as decided', () => {
    const text = testedTwice('uniform', 1).replace('branch %again', 'branch %c');
    expect(outcome(text, ['simplify', 'thread-jumps'])).toMatchObject(threaded(1));
  });

  test('simplifying the graph threads nothing', () => {
    expect(outcome(testedTwice('uniform', 1), ['simplify-cfg'])).toMatchObject(untouched(1));
  });
});

describe('speculating a load under a condition', () => {
  const guarded = (safety) => {
    const body = `%c:bool = lt %i 3:i32
        branch %c then join
      then: <- body
        %y:i32 = load @in %i ${safety}
        jump join
      join: <- then body
        %z:i32 = phi %y 0:i32
        store @0 %i %z
        jump latch`;
    return outcome(inLoop(DECLARATIONS, body, 'join'), []).branches;
  };

  test('needs it to be safe in the loop where it stands', () => {
    expect([guarded('^header'), guarded(''), guarded('^body')]).toEqual([0, 1, 1]);
  });
});

describe('merging the sides of a branch', () => {
  const twoSided = (condition, yes, no) => {
    const side = (name, code) => `${name}: <- body\n${code.replaceAll('#', name)}\njump latch`;
    return inLoop(
      DECLARATIONS,
      `${CONDITIONS[condition]}\nbranch %c yes no\n${side('yes', yes)}\n${side('no', no)}`,
      'yes no',
    );
  };
  const scaled = (by) => `%#a:i32 = mul %x ${by}:i32\n%#b:i32 = quot %#a 7:i32\nstore @0 %i %#b`;

  test('undoes the threading of a divergent branch', () => {
    const passes = ['thread-jumps', 'merge-branches'];
    expect(outcome(testedTwice('divergent', 6), passes, { threading: 'always' })).toMatchObject({
      branches: 2,
      stores: 8,
    });
  });

  test('does what the user wrote twice once, on selected operands', () => {
    const { branches, stores, count } = outcome(twoSided('divergent', scaled(3), scaled(5)), ['merge-branches']);
    expect([branches, stores, count('quot'), count('select')]).toEqual([0, 1, 1, 1]);
  });

  test('keeps what one side has alone under the condition, and in its order', () => {
    const text = twoSided('divergent', `store @1 %i %x\n${scaled(3)}`, `${scaled(5)}\nstore @2 %i %x`);
    const { branches, stores, count } = outcome(text, ['merge-branches']);
    expect([branches, stores, count('quot')]).toEqual([2, 3, 1]);
  });

  test('leaves a uniform branch, and any branch on a target without divergence', () => {
    const kept = { branches: 1, stores: 2 };
    expect(outcome(twoSided('uniform', scaled(3), scaled(5)), ['merge-branches'])).toMatchObject(kept);
    const options = { branchesDiverge: false };
    expect(outcome(twoSided('divergent', scaled(3), scaled(5)), ['merge-branches'], options)).toMatchObject(kept);
  });

  test('turns no two vector stores into a scatter', () => {
    const shifted = (by) => `%#k:i32 = add %i ${by}:i32\nstore @0 %#k %x`;
    expect(outcome(twoSided('divergent', shifted(8), shifted(16)), ['merge-branches']).stores).toBe(2);
  });

  test('calls a merged load safe only if both were', () => {
    const lookUp = (by, safety) =>
      `%#k:i32 = and %x ${by}:i32\n%#y:i32 = load @in %#k ${safety}\n${scaled(3).replace('%x', '%#y')}`;
    const safeLoads = (safety) => {
      const fn = afterPasses(twoSided('divergent', lookUp(3, '^header'), lookUp(7, safety)), ['merge-branches']);
      const loads = instrsIn(fn.blocks).filter(({ op }) => op === 'load');
      expect(loads).toHaveLength(2);
      return loads.filter(({ safeIn }) => safeIn).length;
    };
    expect([safeLoads('^header'), safeLoads('')]).toEqual([1, 0]);
  });

  test('keeps divisors constant', () => {
    const divided = (by) => `%#q:i32 = quot %x ${by}:i32\nstore @0 %i %#q`;
    expect(outcome(twoSided('divergent', divided(3), divided(5)), ['merge-branches']).count('quot')).toBe(2);
  });
});
