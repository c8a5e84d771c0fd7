import { Cfg } from '../analysis/cfg.ts';
import { Reals } from '../analysis/reals.ts';
import type { Compilation } from '../compilation.ts';
import type { Builder } from '../ir/builder.ts';
import { rewrite, usesIn } from '../ir/edit.ts';
import type { Value } from '../ir/ir.ts';

/** What a Newton step makes of a 12-bit estimate. */
const REFINED_BITS = 22;

/**
 * What the fast precisions allow on reals, before the math library is inlined, whose code must stay as written.
 *
 *     a * b + c          =>   fma(a, b, c)
 *     a * b + c * d + k  =>   fma(a, b, fma(c, d, k)), where k is a constant or an argument
 *     a / (x * sqrt(x))  =>   a * r * r * r, where r is a refined estimate of 1 / sqrt(x)
 */
export function contract({ fn, env, facts }: Compilation): void {
  if (env.precision === 'exact') return;
  const reals = new Reals(fn);
  const cfg = new Cfg(fn);
  const uses = usesIn(fn.blocks);
  /** Each new value, and the instruction whose place it took. */
  const made = new Map<Value, Value>();
  const isReal = (value: Value): boolean => reals.has(value) || made.has(value);
  const once = (value: Value): boolean => uses.get(made.get(value) ?? value)?.length === 1;
  const fused = new Set<Value>();
  /** A sum of products with `addend` in it, at no cost but that of a product turned into a fused one. */
  const absorb = (b: Builder, sum: Value, addend: Value): Value | undefined => {
    if (!isReal(sum) || !once(sum) || sum.block !== b.block) return undefined;
    const [p, q, rest] = sum.args as [Value, Value, Value];
    const inner = sum.op === 'mul' ? addend : sum.op === 'fma' && absorb(b, rest, addend);
    return inner ? b.op('fma', p, q, inner) : undefined;
  };

  rewrite(fn, (instr, b) => {
    const [x, y] = instr.args as [Value, Value];
    const fusible = (value: Value): boolean =>
      value.op === 'mul' && isReal(value) && cfg.loopOf(value.block) === cfg.loopOf(instr.block);
    let result: Value | undefined;
    if (instr.op === 'div' && instr.type === 'f32' && facts.rsqrtBits >= 12 && once(y))
      result = overRoot(b, x, y, once, facts.rsqrtBits);
    else if (instr.op === 'add' && x.op === 'fma' && (y.op === 'const' || y.op === 'param')) result = absorb(b, x, y);
    else if ((instr.op === 'add' || instr.op === 'sub') && facts.fma) {
      // The gain is a product that nothing needs any more, so all its users should make the same choice.
      const products = [y, x].filter(fusible);
      const product = products.find(once) ?? products.find((each) => fused.has(each)) ?? products[0];
      if (!product || x === y) return undefined;
      fused.add(product);
      const [p, q] = product.args as [Value, Value];
      const subtracts = instr.op === 'sub';
      result =
        product === x
          ? b.op('fma', p, q, subtracts ? b.op('neg', y) : y)
          : b.op('fma', subtracts ? b.op('neg', p) : p, q, x);
    }
    if (result) made.set(result, instr as Value);
    return result;
  });
}

function overRoot(
  b: Builder,
  dividend: Value,
  divisor: Value,
  once: (value: Value) => boolean,
  bits: number,
): Value | undefined {
  if (divisor.op === 'sqrt') return b.op('mul', dividend, reciprocalRoot(b, divisor.args[0]!, bits));
  const root =
    divisor.op === 'mul' &&
    divisor.args.find((arg) => arg.op === 'sqrt' && once(arg) && divisor.args.includes(arg.args[0]!));
  if (!root) return undefined;
  const r = reciprocalRoot(b, root.args[0]!, bits);
  return b.op('mul', b.op('mul', dividend, r), b.op('mul', r, r));
}

/** One Newton step. At 0 and at infinity the error term is NaN; `lesser` makes it 1, which leaves the estimate as it is. */
function reciprocalRoot(b: Builder, x: Value, bits: number): Value {
  const estimate = b.op('rsqrt', x);
  if (bits >= REFINED_BITS) return estimate;
  const error = b.op('fma', b.op('neg', b.op('mul', x, estimate)), estimate, b.like(x, 1));
  return b.op('fma', b.op('mul', estimate, b.like(x, 0.5)), b.op('lesser', error, b.like(x, 1)), estimate);
}
