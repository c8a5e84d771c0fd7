import type { TypedArray } from '../../compiler/typed-arrays.ts';
import type { Site } from '../../diagnostics/location.ts';
import type { LoopBlock } from '../../runtime/loops.ts';
import { traced } from '../../trace/hooks.ts';
import { equalBytes } from '../platform.ts';
import type { AddressSpace, Allocation } from './address-space.ts';
import type { PlacedArray } from './executable.ts';

const ALIGNMENT = 64;
/** A written array is compared in pieces of this size, and only one that two parties changed is gone through. */
const PIECE_BYTES = 2 ** 16;

interface Member {
  readonly use: PlacedArray;
  readonly bytes: Uint8Array;
  readonly address: number;
}

/** Views that overlap. They share one copy, so that they overlap there too. */
interface Span {
  readonly start: number;
  end: number;
  readonly members: Member[];
}

interface WrittenCopy {
  readonly name: string;
  readonly original: Uint8Array;
  readonly length: number;
  readonly allocation: Allocation;
  readonly offset: number;
  /** What it held at the start, if others can write it meanwhile. */
  readonly before: Uint8Array | undefined;
}

export function lostBuffer(name: string): TypeError {
  return new TypeError(`The buffer of '${name}' was transferred or shrunk before its new contents came back.`);
}

/** The copies that one launch works on, in place of the arrays that its code cannot or must not reach. */
export class Staging {
  readonly #space: AddressSpace;
  readonly #asynchronous: boolean;
  readonly #site: Site;
  readonly #allocations: Allocation[] = [];
  readonly #written: WrittenCopy[] = [];

  constructor(space: AddressSpace, asynchronous: boolean, site: Site) {
    this.#site = site;
    this.#space = space;
    this.#asynchronous = asynchronous;
  }

  /** Stores each array's address in the block: its own, or that of a copy. */
  copyIn(uses: readonly PlacedArray[], arrays: readonly TypedArray[], block: LoopBlock): void {
    const space = this.#space;
    let byBuffer: Map<ArrayBufferLike, Member[]> | undefined;
    for (const use of uses) {
      const array = arrays[use.index]!;
      const address = space.addressOf(array);
      if (space.copyReason(array, this.#asynchronous) === undefined) {
        block.f64[use.slot] = address;
        continue;
      }
      const { buffer, byteOffset, byteLength } = array;
      byBuffer ??= new Map();
      const member = { use, address, bytes: new Uint8Array(buffer, byteOffset, byteLength) };
      byBuffer.set(buffer, [...(byBuffer.get(buffer) ?? []), member]);
    }
    for (const span of byBuffer ? [...byBuffer.values()].flatMap(spansOf) : []) {
      traced('copy', this.#site, () => this.#copySpan(span, block), { detail: 'in', amount: span.end - span.start });
    }
  }

  #copySpan({ start, end, members }: Span, block: LoopBlock): void {
    // The copy is aligned as the original is, which suits every element type in it.
    const padding = start % ALIGNMENT;
    const allocation = this.#space.allocate(padding + end - start);
    this.#allocations.push(allocation);
    const { buffer, byteOffset } = members[0]!.bytes;
    allocation.bytes.set(new Uint8Array(buffer, byteOffset, end - start), padding);
    for (const { use, bytes, address } of members) {
      const offset = padding + address - start;
      block.f64[use.slot] = allocation.address + offset;
      if (!use.written) continue;
      const before = this.#asynchronous ? bytes.slice() : undefined;
      this.#written.push({ name: use.array.name, original: bytes, length: bytes.length, allocation, offset, before });
    }
  }

  copyBack(): void {
    const lost = this.#written.find(({ original, length }) => original.length < length);
    for (const { original, length, allocation, offset, before } of this.#written) {
      if (original.length < length || length === 0) continue;
      const copy = allocation.bytes.subarray(offset, offset + length);
      const carry = (): void => (before ? carryChanges(before, copy, original) : original.set(copy));
      traced('copy', this.#site, carry, { detail: 'back', amount: length });
    }
    if (lost) throw lostBuffer(lost.name);
  }

  free(): void {
    for (const allocation of this.#allocations) allocation.free();
  }
}

function spansOf(members: Member[]): Span[] {
  const spans: Span[] = [];
  for (const member of members.sort((a, b) => a.address - b.address)) {
    const end = member.address + member.bytes.length;
    const last = spans.at(-1);
    if (last && member.address < last.end) {
      last.end = Math.max(last.end, end);
      last.members.push(member);
    } else spans.push({ start: member.address, end, members: [member] });
  }
  return spans;
}

/** Stores only what the loop changed, so that calls which write different parts of one array undo no work. */
function carryChanges(before: Uint8Array, after: Uint8Array, original: Uint8Array): void {
  for (let start = 0; start < before.length; start += PIECE_BYTES) {
    const [old, changed, target] = [before, after, original].map((bytes) => bytes.subarray(start, start + PIECE_BYTES));
    if (equalBytes(old!, target!)) target!.set(changed!);
    else if (!equalBytes(old!, changed!)) {
      for (let k = 0; k < old!.length; k++) if (changed![k] !== old![k]) target![k] = changed![k]!;
    }
  }
}
