import type { TypedArray } from '../../compiler/typed-arrays.ts';
import { asElements, clearCells, mergeCells } from '../cells.ts';
import type { Allocation, Workspace } from './address-space.ts';
import type { PlacedArray } from './executable.ts';
import { lostBuffer } from './staging.ts';

/** The threads' own copies of the arrays of shared cells in one launch. */
export class PrivateCells {
  readonly #workspace: Workspace;
  readonly #cells: readonly { use: PlacedArray; original: TypedArray; byteLength: number }[];
  readonly #copies: { of: number; allocation: Allocation }[] = [];

  constructor(workspace: Workspace, uses: readonly PlacedArray[], arrays: readonly TypedArray[]) {
    this.#workspace = workspace;
    this.#cells = uses.map((use) => ({ use, original: arrays[use.index]!, byteLength: arrays[use.index]!.byteLength }));
  }

  /** Points one thread's block at blank copies. */
  addCopies(block: Float64Array): void {
    this.#cells.forEach(({ use, byteLength }, of) => {
      const allocation = this.#workspace.allocate(byteLength);
      this.#copies.push({ of, allocation });
      clearCells(asElements(use.array.element, allocation.bytes), use.array.element, use.combine!);
      block[use.slot] = allocation.address;
    });
  }

  /** Also right after a fault: it completes the iterations before it. */
  merge(): void {
    for (const { of, allocation } of this.#copies) {
      const { use, original, byteLength } = this.#cells[of]!;
      const { element, name } = use.array;
      if (original.byteLength < byteLength) throw lostBuffer(name);
      mergeCells(asElements(element, original), asElements(element, allocation.bytes), use.combine!);
    }
  }
}
