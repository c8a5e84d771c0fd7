import type { Builder } from '../../ir/builder.ts';
import type { Block, Phi, Type, Value } from '../../ir/ir.ts';
import { LIMITS } from '../../limits.ts';
import { TooLarge } from '../../refusal.ts';
import { guessBigInt, type JoinPart, joinBigInts, partsFor, partsOfBigInt } from '../bigints/joins.ts';
import { keepsOrder } from '../heap/key-order.ts';
import { UNORDERED } from '../heap/objects.ts';
import type { Cell } from '../scope.ts';
import { State } from './state.ts';
import { ABSENT, type BigIntValue, type Fields, LOST, type LocalObject, optionsOf, type Val } from './values.ts';

/** One input's value, or nothing where that input cannot observe it. */
type Inputs<T> = readonly (T | undefined)[];

export interface JoinOptions {
  readonly outdated?: ReadonlySet<Value>;
  /** Variables that get a phi whatever the inputs hold. */
  readonly changing?: ReadonlySet<Cell>;
  /** Objects that merge with others of their class, although every input knows them. */
  readonly mayMerge?: (object: LocalObject) => boolean;
}

/**
 * Where control flow meets. The constructor builds a state that is general enough for all the inputs, with a phi
 * wherever they differ; `bind` then supplies one predecessor's operands.
 *
 *     if (c) v = { x: 1, s: 'a' }; else v = { x: y, s: 'b' };
 *     =>  v = { x: phi(1, y), s: union(phi(0, 1), 'a', 'b') }
 *
 * A loop header is a join of its entry with a guess at the state that comes round. When `bind` finds that the real one
 * does not fit, the loop is translated again under a wider join.
 */
export class Join {
  readonly state = new State();
  readonly #b: Builder;
  readonly #block: Block;
  readonly #inputs: readonly State[];
  readonly #arity: number;
  /** Values that the inputs hold but that no longer exist: the phis of an earlier guess. */
  readonly #outdated: ReadonlySet<Value>;
  readonly #mayMerge: (object: LocalObject) => boolean;
  readonly phis = new Set<Value>();
  /** Pairs of objects that were taken to be different until `bind` showed that they may be one. */
  readonly newAliases: [LocalObject, LocalObject][] = [];
  /** Objects that stand for a different one on each path. */
  readonly #merged = new Map<LocalObject, Inputs<LocalObject>>();

  constructor(
    b: Builder,
    block: Block,
    inputs: readonly State[],
    { outdated = new Set(), changing = new Set(), mayMerge = () => false }: JoinOptions = {},
  ) {
    this.#b = b;
    this.#block = block;
    this.#inputs = inputs;
    this.#arity = Math.max(inputs.length, 2);
    this.#outdated = outdated;
    this.#mayMerge = mayMerge;
    for (const [cell, value] of inputs[0]!.variables) {
      if (changing.has(cell) && 'ir' in value) {
        this.state.variables.set(cell, { ...value, ir: this.#phi(value.ir.type, cell.name) });
      } else if (changing.has(cell) && value.kind === 'bigint') {
        this.state.variables.set(
          cell,
          guessBigInt(b, value, (type) => this.#phi(type, cell.name)),
        );
      } else if (outdated.size === 0 && inputs.every((input) => input.variables.get(cell) === value)) {
        this.state.variables.set(cell, value);
      } else if (inputs.every((input) => input.variables.has(cell))) this.#keepVariable(cell);
    }
    for (const object of inputs[0]!.objects.keys()) if (this.#existsEverywhere(object)) this.#keepObject(object);
  }

  /** Supplies the operands that arrive from `pred`. False if its state does not fit. */
  bind(index: number, pred: Block, source: State): boolean {
    const origins = new Map<LocalObject, LocalObject>();
    const bindIr = (mine: Value, theirs: Value): boolean => {
      if (!this.phis.has(mine)) return mine === theirs;
      mine.args[index] = theirs;
      return true;
    };
    const bindValue = (mine: Val, theirs: Val): boolean => {
      if (mine.kind === 'union') {
        const options = optionsOf(theirs);
        const places = options.map((option, k) =>
          mine.options[k] === option ? k : mine.options.findIndex((own) => this.#accepts(own, option)),
        );
        if (places.includes(-1) || !options.every((option, k) => bindValue(mine.options[places[k]!]!, option)))
          return false;
        if (theirs.kind === 'union' && places.every((place, k) => place === k)) return bindIr(mine.tag, theirs.tag);
        return bindIr(mine.tag, this.#tagFor(pred, theirs, places));
      }
      return optionsOf(theirs).every((option) => bindOption(mine, option));
    };
    const bindOption = (mine: Val, theirs: Val): boolean => {
      if (!this.#accepts(mine, theirs)) return false;
      if (mine.kind === 'object' && theirs.kind === 'object') {
        if (!origins.has(mine)) origins.set(mine, theirs);
        return origins.get(mine) === theirs;
      }
      this.#b.block = pred;
      const theirParts = mine.kind === 'bigint' ? partsFor(this.#b, mine, theirs as BigIntValue) : partsOf(theirs);
      return !!theirParts && partsOf(mine).every((part, k) => bindIr(part, theirParts[k]!));
    };
    const bindFields = (mine: Fields | 'stale', theirs: Fields | 'stale' | undefined): boolean => {
      if (mine === 'stale' || theirs === undefined) return true;
      if (theirs === 'stale' || [...theirs.keys()].some((key) => !mine.has(key))) return false;
      if (!mine.has(UNORDERED) && !keepsOrder(theirs, mine)) return false;
      return [...mine].every(([key, value]) => bindValue(value, theirs.get(key) ?? ABSENT));
    };

    // What the join took over unchanged has no phis of its own.
    const first = this.#inputs[0]!;
    for (const [cell, mine] of this.state.variables) {
      const theirs = source.variables.get(cell);
      if (theirs && !(mine === theirs && mine === first.variables.get(cell)) && !bindValue(mine, theirs)) return false;
    }
    for (const [object, fields] of this.state.objects) {
      const theirs = source.objects.get(object);
      if (this.#merged.has(object) || (fields === theirs && fields === first.objects.get(object))) continue;
      if (!bindFields(fields, theirs)) return false;
    }
    for (const [object, origin] of origins) {
      if (this.#merged.has(object) && !bindFields(this.state.objects.get(object)!, source.objects.get(origin)))
        return false;
    }
    const merged = [...origins].filter(([object]) => this.#merged.has(object));
    this.newAliases.length = 0;
    for (const [object, origin] of merged) {
      for (const other of this.state.objects.keys()) {
        const theirs = this.#merged.has(other) ? origins.get(other) : other;
        const mayBeOne = theirs && (theirs === origin || origin.aliases.has(theirs));
        if (mayBeOne && other !== object && !object.aliases.has(other)) this.newAliases.push([object, other]);
      }
    }
    for (const [object, origin] of merged) if (origin !== object) link(object, origin);
    return true;
  }

  #accepts(mine: Val, theirs: Val): boolean {
    if (mine === LOST) return true;
    if (mine.kind === 'object' && this.#merged.has(mine)) return theirs.kind === 'object' && alike(mine, theirs);
    return classOf(mine) === classOf(theirs);
  }

  #tagFor(pred: Block, value: Val, places: number[]): Value {
    const b = this.#b;
    let tag: Value = b.i32(places[0]!);
    if (value.kind !== 'union') return tag;
    b.block = pred;
    places.forEach((place, k) => {
      if (k > 0) tag = b.op('select', b.op('eq', value.tag, b.i32(k)), b.i32(place), tag);
    });
    return tag;
  }

  #phi(type: Type, name: string | undefined): Phi {
    const unobserved = new Array<Value>(this.#arity).fill(this.#b.fn.constant(type, 0));
    const phi = this.#b.fn.addPhi(this.#block, type, unobserved, this.#b.loc);
    phi.name = name;
    this.phis.add(phi);
    return phi;
  }

  #existsEverywhere(object: LocalObject): boolean {
    return this.#inputs.every((input) => input.objects.has(object));
  }

  #keepVariable(cell: Cell): void {
    if (this.state.variables.has(cell)) return;
    const values = this.#inputs.map((input) => input.variables.get(cell));
    const present = values.find(Boolean);
    if (!present) return;
    this.state.variables.set(cell, present);
    this.state.variables.set(cell, this.#joinValues(values, cell.name));
  }

  #keepObject(object: LocalObject, origins: Inputs<LocalObject> = this.#inputs.map(() => object)): void {
    if (this.state.objects.has(object)) return;
    this.state.objects.set(object, 'stale');
    const inputs = origins.map((origin, k) => origin && this.#inputs[k]!.objects.get(origin));
    if (inputs.includes('stale')) return;
    const records = inputs as Inputs<Fields>;
    if (this.#outdated.size === 0 && records[0] && records.every((record) => record === records[0])) {
      this.state.objects.set(object, records[0]);
      return;
    }
    const keys = new Set(records.flatMap((record) => [...(record?.keys() ?? [])]));
    const join = (key: PropertyKey): Val =>
      this.#joinValues(
        records.map((record) => record && (record.get(key) ?? ABSENT)),
        String(key),
      );
    const fields = new Map([...keys].map((key) => [key, join(key)]));
    if (records.some((record) => record && !keepsOrder(record, fields))) fields.set(UNORDERED, ABSENT);
    this.state.objects.set(object, fields);
  }

  #joinValues(values: Inputs<Val>, name: string): Val {
    const first = values[0];
    if (first && this.#outdated.size === 0 && values.every((value) => value === first)) return first;
    if (values.includes(LOST)) return LOST;
    const groups = this.#groupOptions(values);
    const options = groups.map((group) => this.#joinGroup(group, name));
    if (options.length === 1) return options[0]!;
    return { kind: 'union', tag: this.#phi('i32', name), options };
  }

  /** Sorts the inputs' options into those that one value can stand for. */
  #groupOptions(values: Inputs<Val>): Inputs<Val>[] {
    const all = values.flatMap((value) => (value ? optionsOf(value) : []));
    const fresh = all.filter(
      (option): option is LocalObject =>
        option.kind === 'object' && (!this.#existsEverywhere(option) || this.#mayMerge(option)),
    );
    const crowded = (object: LocalObject): boolean =>
      values.some(
        (value) => value && optionsOf(value).filter((o) => o.kind === 'object' && alike(o, object)).length > 1,
      );
    const groups = new Map<unknown, (Val | undefined)[]>();
    // The widest input sets the order, so that its tag passes through unchanged and a loop need not read it.
    const inputs = values.map((value, k) => ({ options: value ? optionsOf(value) : [], k }));
    inputs.sort((a, b) => b.options.length - a.options.length);
    inputs.forEach(({ options, k }) => {
      for (const option of options) {
        // Objects that only some paths make merge into one; those that all paths know stay apart.
        const leader = option.kind === 'object' && !crowded(option) && fresh.find((other) => alike(other, option));
        const key = leader || classOf(option);
        const group = groups.get(key) ?? values.map(() => undefined);
        if (group[k] && !isSame(group[k], option)) throw new Error('A union has two options of one class');
        group[k] = option;
        groups.set(key, group);
      }
    });
    return [...groups.values()];
  }

  #joinGroup(group: Inputs<Val>, name: string): Val {
    const first = group.find(Boolean)!;
    if (first.kind === 'object') return this.#joinObjects(group as Inputs<LocalObject>);
    if (first.kind === 'deferred' && first.assigned) this.#keepObject(first.assigned);
    if (first.kind === 'closure') for (const cell of first.scope.visibleCells()) this.#keepVariable(cell);
    const joinPart = (type: Type, partOf: (value: Val) => Value | undefined): Value => {
      const part = partOf(first);
      const same =
        part &&
        !this.#outdated.has(part) &&
        group.every((value) => (value ? partOf(value) === part : part.op === 'const' || part.op === 'param'));
      return same ? part : this.#phi(type, name);
    };
    if (first.kind === 'bigint') {
      const inputs = group.filter((value) => value?.kind === 'bigint');
      return joinBigInts(this.#b, inputs, this.#block.preds.length === 1, joinPart as JoinPart);
    }
    return withParts(
      first,
      partsOf(first).map(({ type }, k) => joinPart(type, (value) => partsOf(value)[k])),
    );
  }

  #joinObjects(origins: Inputs<LocalObject>): LocalObject {
    const present = origins.filter((origin) => origin !== undefined);
    const first = present[0]!;
    // In a loop's guess, an object that only the way round knows is made anew by each iteration.
    const sameObject =
      present.every((origin) => origin === first) && (this.#block.preds.length !== 1 || this.#existsEverywhere(first));
    if (sameObject && !this.#isOutdated(first)) {
      this.#keepObject(first);
      return first;
    }
    for (const [merged, others] of this.#merged) if (others.every((other, k) => other === origins[k])) return merged;
    if (this.#merged.size >= LIMITS.mergedObjects) {
      throw new TooLarge(
        this.#b.loc,
        'This loop links the objects that it makes into a structure that keeps growing',
        'Keep the nodes in typed arrays, and link them by index.',
      );
    }
    const merged: LocalObject = {
      ...first,
      sites: [...new Set(present.flatMap(({ sites }) => sites))],
      aliases: new Set(),
    };
    this.#merged.set(merged, origins);
    mergedAt.set(merged, this);
    this.#keepObject(merged, origins);
    return merged;
  }

  #isOutdated(object: LocalObject): boolean {
    return mergedAt.get(object)?.phis === this.#outdated;
  }
}

const mergedAt = new WeakMap<LocalObject, Join>();

function link(merged: LocalObject, origin: LocalObject): void {
  for (const other of [origin, ...origin.aliases]) {
    if (other === merged) continue;
    merged.aliases.add(other);
    other.aliases.add(merged);
  }
}

export function alike(a: LocalObject, b: LocalObject): boolean {
  return a.prototype?.path.sample === b.prototype?.path.sample && a.arrayType === b.arrayType;
}

/** Whether two values are sure to be one. */
export function isSame(a: Val, b: Val): boolean {
  if (a.kind === 'bigint' && b.kind === 'bigint' && String(a.range) !== String(b.range)) return false;
  return classOf(a) === classOf(b) && partsOf(a).every((part, k) => part === partsOf(b)[k]);
}

/** Values of one class differ at most in their parts. */
export function classOf(value: Val): unknown {
  switch (value.kind) {
    case 'number':
    case 'boolean':
    case 'bigint':
      return value.kind;
    case 'primitive':
      return value.absent ? ABSENT : typeof value.value === 'string' ? `"${value.value}` : value.value;
    case 'host':
      return value.path;
    case 'view':
      return value.tags ?? value.array;
    case 'deferred':
      return value.rebuild;
    case 'row':
      return `row ${value.table.id}`;
    default:
      return value;
  }
}

/** The run-time numbers inside a value. */
export function partsOf(value: Val): readonly Value[] {
  if (value.kind === 'deferred') return value.numbers;
  if ('ir' in value) return [value.ir];
  if (value.kind === 'bigint') return partsOfBigInt(value);
  if (value.kind === 'view') return [value.offset, value.length];
  return value.kind === 'row' ? [value.index] : [];
}

function withParts(value: Val, parts: Value[]): Val {
  const [first, second] = parts;
  if (value.kind === 'deferred') return { ...value, numbers: parts };
  if ('ir' in value) return first === value.ir ? value : { ...value, ir: first! };
  if (value.kind === 'view') return { ...value, offset: first!, length: second! };
  return value.kind === 'row' ? { ...value, index: first! } : value;
}
