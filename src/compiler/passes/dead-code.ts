import { forEachUser, type User } from '../ir/edit.ts';
import { type ArrayRef, type IrFunction, isMemory, writesMemory } from '../ir/ir.ts';

/** Removes values that no effect needs, and stores to local arrays that nothing reads. */
export function removeDeadCode(fn: IrFunction): void {
  const read = new Set<ArrayRef>();
  for (const { instrs } of fn.blocks)
    for (const instr of instrs) if (isMemory(instr) && !writesMemory(instr)) read.add(instr.array);
  const live = new Set<User>();
  forEachUser(fn.blocks, (user) => {
    const isEffect = !('type' in user) || user.type === 'void';
    if (isEffect && !('array' in user && user.array.local && !read.has(user.array))) live.add(user);
  });
  for (const user of live) for (const arg of user.args) if (arg.op !== 'const' && arg.op !== 'param') live.add(arg);
  for (const block of fn.blocks) {
    block.phis = block.phis.filter((phi) => live.has(phi));
    block.instrs = block.instrs.filter((instr) => live.has(instr));
  }
}
