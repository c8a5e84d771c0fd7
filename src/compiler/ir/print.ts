import { forEachUser, type User } from './edit.ts';
import type { ArrayRef, Block, IrFunction, Param, Reduction, Value } from './ir.ts';

function formatNumber(value: number): string {
  return Object.is(value, -0) ? '-0' : String(value);
}

/** The text form of a function, which `parseIr` reads back. Names are numbered in order of appearance. */
export function printIr(fn: IrFunction): string {
  const values = new Map<Value | User, string>();
  const arrays = new Map<ArrayRef, string>();
  const params: Param[] = [];
  forEachUser(fn.blocks, (user) => {
    if ('type' in user && user.type !== 'void') values.set(user, `%${values.size}`);
    if ('array' in user && !arrays.has(user.array)) arrays.set(user.array, `@${arrays.size}`);
    for (const arg of user.args) if (arg.op === 'param' && !params.includes(arg)) params.push(arg);
  });
  const label = (block: Block): string => `b${fn.blocks.indexOf(block)}`;
  const operand = (value: Value): string => {
    if (value.op === 'const') return `${formatNumber(value.value)}:${value.type}`;
    return value.op === 'param' ? `$${params.indexOf(value)}` : (values.get(value) ?? '%missing');
  };

  function line(user: User): string {
    const words: string[] = [user.op];
    if (values.has(user) && 'type' in user) words.unshift(`${values.get(user)}:${user.type}`, '=');
    if ('fn' in user) words.push(user.fn);
    if ('combine' in user) words.push(user.combine);
    if ('array' in user) words.push(arrays.get(user.array)!);
    if ('fault' in user) words.push(`!${user.fault}`);
    words.push(...user.args.map(operand));
    if ('targets' in user) words.push(...user.targets.map(label));
    if (user.op === 'load' && fn.blocks.includes(user.safeIn!)) words.push(`^${label(user.safeIn!)}`);
    if (user.op === 'phi' && user.reduction) words.push(`{${describeReduction(user.reduction)}}`);
    return `  ${words.join(' ')}`;
  }

  const lines = [
    ...params.map((param, k) => `param $${k}:${param.type} ${JSON.stringify(param.name)}`),
    ...[...arrays].map(([array, name]) => {
      const local = array.local ? ` local ${array.length.sample}` : '';
      return `array ${name}:${array.element} ${JSON.stringify(array.name)}${local}`;
    }),
  ];
  for (const block of fn.blocks) {
    const preds = block.preds.length > 0 ? ` <- ${block.preds.map(label).join(' ')}` : '';
    lines.push(`${label(block)}:${block.mark ? ` ${block.mark.kind}` : ''}${preds}`);
    forEachUser([block], (user) => lines.push(line(user)));
  }
  return `${lines.join('\n')}\n`;
}

function describeReduction(reduction: Reduction): string {
  return Object.entries(reduction)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}
