import type { Remark } from '../../compiler/compilation.ts';
import type { Frame } from '../frame.ts';

/** A remark for each array that the launch copies, and one for those that only an asynchronous call would. */
export function copiesIn({ variant, runner, arrays, read }: Frame): Remark[] {
  const { executable, loop } = variant;
  const remarks: Remark[] = [];
  const remark = (message: string, advice?: string): void => {
    remarks.push({ kind: 'copy', loc: loop.outline.loc, message, advice });
  };
  const whenAsynchronous: string[] = [];
  for (const [index, { array, path, packed, written, gaps }] of variant.arrays.entries()) {
    const ways = written ? 'in and back' : 'in';
    const reason = executable.copyReason(arrays[index]!, false, arrays);
    if (packed) {
      // A frozen array is copied only once.
      if (!written && Object.isFrozen(read(path))) continue;
      remark(
        `'${array.name}' is no typed array, so each launch copies it ${ways}`,
        'Keep its numbers in a typed array.',
      );
    } else if (executable.transferOf) {
      const { message, advice } = executable.transferOf(variant.arrays[index]!, arrays[index]!);
      remark(message, advice);
    } else if (reason) {
      const isReplaced = gaps && runner.numbers[executable.terms.get(gaps)!] === 0;
      remark(`Each launch copies '${array.name}' ${isReplaced ? 'back' : ways}, because ${reason}`);
    } else if (executable.copyReason(arrays[index]!, true, arrays)) whenAsynchronous.push(`'${array.name}' ${ways}`);
  }
  if (whenAsynchronous.length > 0) {
    remark(`Only an asynchronous call copies ${whenAsynchronous.join(', ')}`, 'Arrays from alloc() are never copied.');
  }
  return remarks;
}
