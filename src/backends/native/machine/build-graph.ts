/** From gang code to a graph of the whole entry: it reads the block, turns units into iterations, and keeps the fuel. */
import {
  type BlockLayout,
  ELEMENT_BYTES,
  type Expression,
  FUEL,
  type GangCallee,
  type GangFunction,
  isLiteral,
  type Label,
  LoopStatus,
  type Memory,
  type Operand,
  type Place,
  SLOTS,
  type Statement,
  slotOf,
  Usage,
  type Variable,
} from '../gang.ts';
import { ALIGNMENT, alignUp, constant, type Graph, Node, type NodeKind, type NodeOp } from './graph.ts';
import { GraphWriter, type Path } from './graph-writer.ts';

/** The cells that no variable has. */
const FUEL_CELL = 0;
const UNIT_CELL = 1;
const ITERATION_CELL = 2;

export function buildGraph(gang: GangFunction | GangCallee, layout: BlockLayout): Graph {
  return new GraphBuilder(gang, layout).build();
}

function disjunctsOf(test: Node): Node[] {
  return test.op === 'or' ? test.args.flatMap(disjunctsOf) : [test];
}

class GraphBuilder {
  readonly #gang: GangFunction | GangCallee;
  readonly #layout: BlockLayout;
  readonly #w: GraphWriter;
  readonly #block: Node;
  readonly #cells = new Map<Variable, number>();
  readonly #temporaries = new Map<Variable, Node>();
  readonly #addresses = new Map<Memory, Node>();
  readonly #jumps = new Map<Label, () => void>();
  readonly #returns: Path[] = [];

  constructor(gang: GangFunction | GangCallee, layout: BlockLayout) {
    this.#gang = gang;
    this.#layout = layout;
    const usage = new Usage(gang);
    const cells = [constant('i32', FUEL), constant('i32', 0), constant('i32', 0)];
    for (const variable of gang.variables) {
      if (!usage.isTemporary(variable)) this.#cells.set(variable, cells.push(constant(variable.kind, 0)) - 1);
    }
    this.#w = new GraphWriter(cells);
    this.#block = this.#argument('address', 0);
  }

  build(): Graph {
    const w = this.#w;
    const localBytes = this.#placeMemories();
    for (const [variable, source] of this.#gang.params) {
      if (source !== 'first' && source !== 'last') this.#receive(variable, this.#slot(slotOf(this.#layout, source)));
    }
    if ('exchange' in this.#gang) this.#runBody();
    else this.#runUnits(this.#argument('f64', 1), this.#argument('f64', 2));
    if (w.isReachable) w.exit(LoopStatus.done);
    return w.finish(localBytes);
  }

  #placeMemories(): number {
    let bytes = 0;
    for (const memory of this.#gang.memories) {
      if ('array' in memory) {
        this.#addresses.set(memory, this.#pointer(this.#layout.arrays.get(memory.array)!));
      } else if ('exchange' in this.#gang && memory === this.#gang.exchange) {
        this.#addresses.set(memory, this.#argument('address', 1));
      } else {
        this.#addresses.set(memory, Object.assign(new Node('local', 'address'), { offset: bytes }));
        bytes += alignUp(memory.length * ELEMENT_BYTES[memory.element], ALIGNMENT);
      }
    }
    return bytes;
  }

  #runUnits(start: Node, end: Node): void {
    const w = this.#w;
    const [size, count] = [this.#slot(SLOTS.unit), this.#slot(SLOTS.count)];
    const [first, last] = [start, end].map((unit) => w.op('lesser', 'f64', w.op('mul', 'f64', unit, size), count));
    if (this.#layout.results === 0) this.#run(first!, last!);
    else this.#runEachUnit(start, first!, last!, size);
  }

  /** It counts in integers where it can. Doubles would queue behind one unit's vectors, and hold up the next one's loads. */
  #runEachUnit(start: Node, ...doubles: [first: Node, last: Node, size: Node]): void {
    const w = this.#w;
    const fits = [...this.#gang.params].some(([{ kind }, source]) => source === 'last' && kind === 'i32');
    const [kind, least] = fits ? (['i32', 'min'] as const) : (['f64', 'lesser'] as const);
    const [from, to, size] = doubles.map((double) => this.#as(kind, double)) as typeof doubles;
    w.cells[UNIT_CELL] = this.#as('i32', start);
    w.cells[ITERATION_CELL] = from;
    w.loop([FUEL_CELL, UNIT_CELL, ITERATION_CELL], (again) => {
      const [unit, first] = [w.cells[UNIT_CELL]!, w.cells[ITERATION_CELL]!];
      w.if(w.op('lt', 'bool', first, to), false, () => {
        const last = w.op('add', kind, first, w.op(least, kind, size, w.op('sub', kind, to, first)));
        this.#run(first, last);
        if (!w.isReachable) return;
        w.cells[UNIT_CELL] = w.op('add', 'i32', unit, 1);
        w.cells[ITERATION_CELL] = last;
        again();
      });
    });
  }

  #run(first: Node, last: Node): void {
    for (const [variable, source] of this.#gang.params) {
      if (source === 'first' || source === 'last') this.#receive(variable, source === 'first' ? first : last);
    }
    this.#runBody();
  }

  #runBody(): void {
    this.#statements(this.#gang.body);
    this.#w.join([...this.#returns, ...this.#w.leave()]);
  }

  #argument(kind: NodeKind, offset: number): Node {
    return this.#w.add(Object.assign(new Node('argument', kind), { offset }));
  }

  #double(op: 'load' | 'store', offset: number, ...args: Node[]): Node {
    const node = new Node(op, op === 'load' ? 'f64' : 'void', args);
    return this.#w.add(Object.assign(node, { element: 'f64', scale: ELEMENT_BYTES.f64, offset }));
  }

  #slot(slot: number): Node {
    return this.#double('load', slot, this.#block, constant('i32', 0));
  }

  #pointer(slot: number): Node {
    return this.#w.op('toaddress', 'address', this.#slot(slot));
  }

  #receive(variable: Variable, number: Node): void {
    this.#assign(variable, this.#as(variable.kind, number));
  }

  #as(kind: NodeKind, number: Node): Node {
    if (kind === 'bool') return this.#w.op('ne', kind, number, 0);
    return kind === number.kind ? number : this.#w.op(kind === 'i32' ? 'wrap' : 'convert', kind, number);
  }

  #assign(variable: Variable, node: Node): void {
    const cell = this.#cells.get(variable);
    if (cell === undefined) this.#temporaries.set(variable, node);
    else this.#w.cells[cell] = node;
  }

  #read(operand: Operand): Node {
    if (isLiteral(operand)) return constant(operand.kind, operand.value);
    return this.#temporaries.get(operand) ?? this.#w.cells[this.#cells.get(operand)!]!;
  }

  #node(kind: NodeKind, source: Expression | Extract<Statement, { op: 'store' | 'prefetch' | 'scatter' }>): Node {
    const args = source.args.map((arg) => this.#read(arg));
    const node = new Node(source.op satisfies NodeOp, kind, args);
    if ('half' in source) node.half = source.half;
    if ('lane' in source) node.lanes = [source.lane];
    if ('lanes' in source) node.lanes = source.lanes;
    if ('memory' in source) {
      const { memory, offset = 0, as = memory.element }: Pick<Place, 'memory'> & Partial<Place> = source;
      if (args[0]!.kind === 'f64') args[0] = this.#w.op('toaddress', 'address', args[0]!);
      args.unshift(this.#addresses.get(memory)!);
      Object.assign(node, { element: as, scale: ELEMENT_BYTES[memory.element], offset });
    }
    return this.#w.add(node);
  }

  #statements(statements: readonly Statement[]): void {
    for (const statement of statements) if (this.#w.isReachable) this.#statement(statement);
  }

  #statement(statement: Statement): void {
    const w = this.#w;
    switch (statement.op) {
      case 'set':
        this.#assign(statement.to, this.#node(statement.to.kind, statement.value));
        break;
      case 'store':
      case 'prefetch':
      case 'scatter':
        this.#node('void', statement);
        break;
      case 'if': {
        const side = (body: readonly Statement[]) => () => this.#statements(body);
        const test = this.#read(statement.test);
        if (statement.rare && test.op === 'or') w.ifAny(disjunctsOf(test), side(statement.yes), side(statement.no));
        else w.if(test, statement.rare, side(statement.yes), side(statement.no));
        break;
      }
      case 'block': {
        const paths: Path[] = [];
        this.#jumps.set(statement.label, () => paths.push(...w.leave()));
        this.#statements(statement.body);
        w.join([...paths, ...w.leave()]);
        break;
      }
      case 'loop':
        w.loop(this.#assignedIn(statement.body, new Set()), (again) => {
          this.#jumps.set(statement.label, again);
          this.#statements(statement.body);
        });
        break;
      case 'goto':
        this.#jumps.get(statement.label)!();
        break;
      case 'call': {
        const args = [this.#block, this.#addresses.get(statement.memory)!];
        w.add(Object.assign(new Node('call', 'void', args), { offset: statement.callee }));
        break;
      }
      case 'report':
        this.#storeDoubles(this.#block, constant('i32', SLOTS.fault), [{ kind: 'f64', value: statement.fault }]);
        this.#storeDoubles(this.#block, constant('i32', SLOTS.faultValues), statement.args);
        break;
      case 'fail':
        w.exit(LoopStatus.fault);
        break;
      case 'poll':
        this.#poll(this.#read(statement.cost));
        break;
      case 'return':
        this.#return(statement.args);
        break;
    }
  }

  #storeDoubles(base: Node, index: Node, values: readonly Operand[]): void {
    for (const [k, value] of values.entries()) this.#double('store', k, base, index, this.#read(value));
  }

  #poll(cost: Node): void {
    const w = this.#w;
    w.cells[FUEL_CELL] = w.op('sub', 'i32', w.cells[FUEL_CELL]!, cost);
    w.if(w.op('lt', 'bool', w.cells[FUEL_CELL], 0), true, () => {
      w.if(w.op('stops', 'bool', this.#block), true, () => w.exit(LoopStatus.stopped));
      w.cells[FUEL_CELL] = constant('i32', FUEL);
    });
  }

  #return(results: readonly Operand[]): void {
    const w = this.#w;
    const first = w.op('mul', 'i32', w.cells[UNIT_CELL]!, results.length);
    this.#storeDoubles(this.#pointer(SLOTS.partials), first, results);
    this.#returns.push(...w.leave());
  }

  #assignedIn(statements: readonly Statement[], cells: Set<number>): Set<number> {
    for (const statement of statements) {
      if (statement.op === 'set' && this.#cells.has(statement.to)) cells.add(this.#cells.get(statement.to)!);
      else if (statement.op === 'poll') cells.add(FUEL_CELL);
      else if (statement.op === 'if') this.#assignedIn(statement.no, this.#assignedIn(statement.yes, cells));
      else if ('body' in statement) this.#assignedIn(statement.body, cells);
    }
    return cells;
  }
}
