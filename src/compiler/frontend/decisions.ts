import type { Function as FunctionNode } from 'acorn';
import type { Term } from '../symbolic/terms.ts';
import type { AssignedProperty } from './outer-properties.ts';
import type { Scratch } from './scratch.ts';
import type { Layout } from './shapes.ts';
import type { StoredColumn } from './stored-columns.ts';
import type { LocalObject } from './values.ts';

/** Thrown once a decision has been made that changes code which is already translated. */
export const RESTART = Symbol('restart');

/** An expression that makes an array, together with the calls that led to it. */
export type Site = string;

/**
 * What a local array turned out to need.
 * - `memory`: it is indexed by computed numbers, so it cannot dissolve into scalars.
 * - `growth`: its length changes while the loop runs.
 * - `tags`, `booleans`: it is given `undefined`, or booleans, so each element needs a note of its type.
 */
export type Need = 'memory' | 'growth' | 'tags' | 'booleans';

/**
 * Translation is optimistic: arrays are scalars, outer objects are constant, recursion ends by itself. What proves
 * otherwise is kept here, and translation starts again. Decisions are never taken back, so the restarts end.
 */
export class Decisions {
  /** Launch-time numbers that became constants, so that a short loop unrolls. */
  readonly pinned = new Set<Term>();
  /** Plain arrays from outside that the loop stores to. */
  readonly written = new Set<unknown>();
  readonly properties: AssignedProperty[] = [];
  /** By buffer or plain array. Null for one that looked like scratch space and was not. */
  readonly scratch = new Map<object, Scratch | null>();
  /** For functions whose recursion depends on data: how deep they are inlined, or that they became loops. */
  readonly recursions = new Map<FunctionNode, number | 'loop'>();
  /** Recursive functions that cannot run on a stack. */
  readonly unstackable = new Set<FunctionNode>();
  /** The names of variables in which a loop hands an array that one trip made to the next. */
  readonly handedOn = new Set<string>();
  /** What the start value of each variable is converted to. Undefined once that has led to a refusal. */
  startModels: Map<string, LocalObject | 'number'> | undefined = new Map();
  /** The parts of tables from outside that the loop stores to. */
  readonly columns: StoredColumn[] = [];
  /** What the local arrays in memory hold, where that is more than numbers, booleans and `undefined`. */
  readonly layouts = new Map<Site, Layout>();
  /** Set once one object may leave the loop by two ways. */
  recordsBirths = false;
  readonly #needs = new Map<Site, Set<Need>>();

  needs(site: Site, need: Need): boolean {
    return this.#needs.get(site)?.has(need) ?? false;
  }

  /** Compiled code may keep the translator alive, and must not keep the first call's arrays alive with it. */
  forgetArrays(): void {
    this.written.clear();
    this.scratch.clear();
  }

  /** Every need implies memory. */
  note(sites: readonly Site[], ...needs: Need[]): void {
    for (const site of sites) this.#needs.set(site, new Set([...(this.#needs.get(site) ?? []), ...needs, 'memory']));
  }

  require(sites: readonly Site[], ...needs: Need[]): never {
    if (sites.every((site) => needs.every((need) => this.needs(site, need)))) {
      throw new Error(`A local array already has ${needs.join(' and ')}`);
    }
    this.note(sites, ...needs);
    throw RESTART;
  }
}
