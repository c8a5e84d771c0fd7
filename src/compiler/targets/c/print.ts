/** From gang code to C that needs no header and no library. src/runtime/loop-abi.ts says how it is called. */
import { LoopStatus } from '../../../runtime/loop-abi.ts';
import { FUEL, type GangFunction, isVector, type Memory, type Statement, type Variable } from '../../gang/code.ts';
import type { Param } from '../../ir/ir.ts';
import { type BlockLayout, SLOTS } from '../block-layout.ts';
import { Expressions, nameOf } from './expressions.ts';
import { aligned, COLD, INLINE, NO_ALIAS, rarely } from './hints.ts';
import type { CTarget } from './rules.ts';
import { declareTypes } from './types.ts';
import { Values } from './values.ts';

type ArrayMemory = Extract<Memory, { array: unknown }>;

const LOCAL_ALIGNMENT = 64;

const MUST_STOP = `${COLD} bool must_stop(f64 *block) {
  struct { void (*poll)(void); volatile i32 *alive; } *header = (void *)block;
  if (!header->poll) return 0;
  *header->alive = 0;
  header->poll();
  return !*header->alive;
}`;

/** `symbol` is the only word of the text that comes from the user. */
export function printC(gang: GangFunction, layout: BlockLayout, target: CTarget, symbol: string): string {
  if (!/^[A-Za-z_]\w*$/.test(symbol)) throw new Error(`${JSON.stringify(symbol)} cannot name a C function.`);
  const arrays = gang.memories.filter((memory) => 'array' in memory);
  const loop = new LoopPrinter(gang, layout, target).print(arrays);
  const prelude = [...declareTypes(target.facts), ...target.prelude].join('\n');
  return `${[prelude, MUST_STOP, loop, printEntry(arrays, layout, symbol)].join('\n\n')}\n`;
}

/** Turns units into iterations. */
function printEntry(arrays: readonly ArrayMemory[], layout: BlockLayout, symbol: string): string {
  const addresses = arrays.map(
    (memory) => `void *${nameOf(memory)} = (void *)(i64)block[${layout.arrays.get(memory.array)}];`,
  );
  const run = (until: string, results: string): string =>
    `run(${['block', 'iteration(block, start)', `iteration(block, ${until})`, results, '&fuel', ...arrays.map(nameOf)].join(', ')})`;
  const eachUnit = [
    `f64 *partials = (void *)(i64)block[${SLOTS.partials}];`,
    'for (; start < end; start++) {',
    `  i32 status = ${run('start + 1', `partials + (i64)start * ${layout.results}`)};`,
    `  if (status != ${LoopStatus.done}) return status;`,
    '}',
    `return ${LoopStatus.done};`,
  ];
  return [
    `${INLINE} f64 iteration(f64 *block, f64 unit) {`,
    `  f64 first = unit * block[${SLOTS.unit}];`,
    `  return first < block[${SLOTS.count}] ? first : block[${SLOTS.count}];`,
    '}',
    '',
    `i32 ${symbol}(f64 *block, f64 start, f64 end) {`,
    ...[`i32 fuel = ${FUEL};`, ...addresses, ...(layout.results > 0 ? eachUnit : [`return ${run('end', '0')};`])].map(
      (line) => `  ${line}`,
    ),
    '}',
  ].join('\n');
}

/** The loop is a function of its own, since compilers only heed `restrict` on parameters. */
class LoopPrinter {
  readonly #gang: GangFunction;
  readonly #layout: BlockLayout;
  readonly #values: Values;
  readonly #expressions: Expressions;
  readonly #lines: string[] = [];
  #indent = '';

  constructor(gang: GangFunction, layout: BlockLayout, target: CTarget) {
    this.#gang = gang;
    this.#layout = layout;
    this.#values = new Values(gang, target.facts);
    this.#expressions = new Expressions(target, this.#values);
  }

  print(arrays: readonly ArrayMemory[]): string {
    const { memories, variables, body } = this.#gang;
    const pointer = (memory: ArrayMemory): string => {
      const isAlone = arrays.every((other) => other === memory || other.array.aliasClass !== memory.array.aliasClass);
      return `${memory.element} *${isAlone ? `${NO_ALIAS} ` : ''}${nameOf(memory)}`;
    };
    const params = ['f64 *block', 'f64 first', 'f64 last', 'f64 *results', 'i32 *fuel', ...arrays.map(pointer)];
    this.#braces(`${INLINE} i32 run(${params.join(', ')}) `, () => {
      for (const memory of memories) {
        if ('length' in memory)
          this.#line(`${memory.element} ${nameOf(memory)}[${memory.length}] ${aligned(LOCAL_ALIGNMENT)};`);
      }
      for (const variable of variables) if (!this.#values.usage.isTemporary(variable)) this.#declare(variable);
      this.#statements(body);
      this.#line(`return ${LoopStatus.done};`);
    });
    return this.#lines.join('\n');
  }

  #declare(variable: Variable): void {
    const { kind } = variable;
    const source = this.#gang.params.get(variable);
    const start = source ? `${kind === 'i32' ? '(i64)' : ''}${this.#argument(source)}` : isVector(kind) ? '{0}' : '0';
    this.#line(`${kind} ${this.#values.of(variable)} = ${start};`);
  }

  #argument(source: Param['source']): string {
    return typeof source === 'string' ? source : `block[${this.#layout.terms.get(source)}]`;
  }

  #line(text: string): void {
    this.#lines.push(this.#indent + text);
  }

  #braces(head: string, body: () => void): void {
    const outer = this.#indent;
    this.#line(`${head}{`);
    this.#indent += '  ';
    body();
    this.#indent = outer;
    this.#line('}');
  }

  #statements(statements: readonly Statement[]): void {
    for (const statement of statements) this.#statement(statement);
  }

  #statement(statement: Statement): void {
    const values = this.#values;
    switch (statement.op) {
      case 'set': {
        const { to, value } = statement;
        const type = values.usage.isTemporary(to) ? `${to.kind} ` : '';
        this.#line(`${type}${values.of(to)} = ${this.#expressions.expression(value, to.kind)};`);
        break;
      }
      case 'store':
        this.#line(`${this.#expressions.store(statement, statement.args)};`);
        break;
      case 'scatter':
        this.#line(`${this.#expressions.scatter(statement)};`);
        break;
      case 'if': {
        const test = `${values.of(statement.test)}`;
        this.#braces(`if (${statement.rare ? rarely(test) : test}) `, () => this.#statements(statement.yes));
        if (statement.no.length > 0) this.#braces('else ', () => this.#statements(statement.no));
        break;
      }
      case 'block':
        this.#braces('', () => this.#statements(statement.body));
        this.#line(`label${statement.label.id}:;`);
        break;
      case 'loop':
        this.#braces(`label${statement.label.id}: `, () => this.#statements(statement.body));
        break;
      case 'goto':
        this.#line(`goto label${statement.label.id};`);
        break;
      case 'report':
        this.#line(`block[${SLOTS.fault}] = ${statement.fault};`);
        for (const [k, value] of statement.args.entries())
          this.#line(`block[${SLOTS.faultValues + k}] = ${values.of(value)};`);
        break;
      case 'fail':
        this.#line(`return ${LoopStatus.fault};`);
        break;
      case 'poll':
        this.#braces(`if (${rarely(`(*fuel -= ${values.of(statement.cost)}) < 0`)}) `, () => {
          this.#line(`if (must_stop(block)) return ${LoopStatus.stopped};`);
          this.#line(`*fuel = ${FUEL};`);
        });
        break;
      case 'return':
        for (const [k, value] of statement.args.entries()) this.#line(`results[${k}] = ${values.of(value)};`);
        this.#line(`return ${LoopStatus.done};`);
        break;
    }
  }
}
