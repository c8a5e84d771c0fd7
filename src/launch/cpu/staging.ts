import type { TypedArray } from '../../compiler/typed-arrays.ts';
import type { Site } from '../../diagnostics/location.ts';
import type { LoopBlock } from '../../runtime/loops.ts';
import { traced } from '../../trace/hooks.ts';
import { isShared } from '../../wasm/arena.ts';
import { copyBytes, equalBytes } from '../platform.ts';
import type { AddressSpace, Workspace } from './address-space.ts';
import type { PlacedArray } from './executable.ts';

const ALIGNMENT = 64;
/** A written array is compared in pieces of this size, and only one that two parties changed is gone through. */
const PIECE_BYTES = 2 ** 16;

interface Member {
  readonly use: PlacedArray;
  readonly array: TypedArray;
  readonly address: number;
}

/** Views that overlap. They share one copy, so that they overlap there too. */
interface Span {
  readonly start: number;
  end: number;
  readonly members: Member[];
}

/** The part of an array that the loop can reach. */
interface Part {
  readonly use: PlacedArray;
  readonly original: Uint8Array;
  readonly copy: Uint8Array;
  /** The loop replaces all of it, so what it holds does not matter. */
  readonly isReplaced: boolean;
  /** What a written one held at the start, if others can write it meanwhile. */
  before: Uint8Array | undefined;
}

export function lostBuffer(name: string): TypeError {
  return new TypeError(`The buffer of '${name}' was transferred or shrunk before its new contents came back.`);
}

/** The copies that one launch works on, in place of the arrays that its code cannot or must not reach. */
export class Staging {
  readonly #space: AddressSpace;
  readonly #workspace: Workspace;
  readonly #asynchronous: boolean;
  readonly #site: Site;
  readonly #parts: Part[] = [];

  constructor(space: AddressSpace, workspace: Workspace, asynchronous: boolean, site: Site) {
    this.#site = site;
    this.#space = space;
    this.#workspace = workspace;
    this.#asynchronous = asynchronous;
  }

  /** Stores each array's address in the block: its own, or that of a copy. */
  copyIn(uses: readonly PlacedArray[], arrays: readonly TypedArray[], { f64: block }: LoopBlock): void {
    const members: Member[] = [];
    for (const use of uses) {
      const array = arrays[use.index]!;
      const address = this.#workspace.addressInPlace(array);
      if (address === undefined) members.push({ use, array, address: this.#space.addressOf(array) });
      else block[use.slot] = address;
    }
    // All the room is found first, so that a launch which does not fit fails at once.
    for (const span of this.#spansOf(members)) this.#place(span, block);
    const needed = this.#parts.filter(({ isReplaced }) => !isReplaced);
    for (const { copy, original } of needed) {
      traced('copy', this.#site, () => copyBytes(copy, original), { detail: 'in', amount: copy.length });
    }
    for (const part of needed) {
      if (part.use.written && (this.#asynchronous || isShared(part.original.buffer))) part.before = part.copy.slice();
    }
  }

  copyBack(): void {
    let lost: PlacedArray | undefined;
    for (const { use, original, copy, before } of this.#parts) {
      if (!use.written) continue;
      const carry = (): void => (before ? carryChanges(before, copy, original) : copyBytes(original, copy));
      if (original.length < copy.length) lost ??= use;
      else traced('copy', this.#site, carry, { detail: 'back', amount: copy.length });
    }
    if (lost) throw lostBuffer(lost.array.name);
  }

  #spansOf(members: Member[]): Span[] {
    const spans: Span[] = [];
    for (const member of members.sort((a, b) => a.address - b.address)) {
      const { address, array } = member;
      const end = address + array.byteLength;
      const span = spans.find(
        (other) => address < other.end && this.#space.canOverlap(array.buffer, other.members[0]!.array.buffer),
      );
      if (span) {
        span.end = Math.max(span.end, end);
        span.members.push(member);
      } else spans.push({ start: address, end, members: [member] });
    }
    return spans;
  }

  /** There is room for the whole of each array, since an idle lane may read any element. */
  #place({ start, end, members }: Span, block: Float64Array): void {
    // The copy is aligned as the original is, which suits every element type in it.
    const padding = start % ALIGNMENT;
    const room = this.#workspace.allocate(padding + end - start);
    for (const { use, array, address } of members) {
      const offset = padding + address - start;
      const [from, to] = reachedBytes(use, array, block);
      block[use.slot] = room.address + offset;
      if (from >= to) continue;
      const original = new Uint8Array(array.buffer, array.byteOffset + from, to - from);
      const copy = room.bytes.subarray(offset + from, offset + to);
      const isReplaced = use.gapsSlot !== undefined && block[use.gapsSlot] === 0;
      this.#parts.push({ use, original, copy, isReplaced, before: undefined });
    }
  }
}

function reachedBytes(
  { extentSlots: slots }: PlacedArray,
  array: TypedArray,
  block: Float64Array,
): [from: number, to: number] {
  const { length, BYTES_PER_ELEMENT } = array;
  const [low, high] = slots ? [block[slots.lowSlot]!, block[slots.highSlot]!] : [0, length];
  // Written so that a bound which is NaN limits nothing.
  const first = low > 0 ? Math.floor(low) : 0;
  const end = high < length ? Math.floor(high) + 1 : length;
  return [first * BYTES_PER_ELEMENT, end * BYTES_PER_ELEMENT];
}

/** Stores only what the loop changed, so that calls which write different parts of one array undo no work. */
function carryChanges(before: Uint8Array, after: Uint8Array, original: Uint8Array): void {
  // Another thread may write to shared memory right after a comparison.
  const isPrivate = !isShared(original.buffer);
  for (let start = 0; start < before.length; start += PIECE_BYTES) {
    const [old, changed, target] = [before, after, original].map((bytes) => bytes.subarray(start, start + PIECE_BYTES));
    if (isPrivate && equalBytes(old!, target!)) copyBytes(target!, changed!);
    else if (!equalBytes(old!, changed!)) {
      for (let k = 0; k < old!.length; k++) if (changed![k] !== old![k]) target![k] = changed![k]!;
    }
  }
}
