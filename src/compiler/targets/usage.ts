import {
  type Expression,
  type GangFunction,
  isLiteral,
  type Label,
  type Operand,
  type Statement,
  type Variable,
} from '../gang/code.ts';

export type LoadExpression = Extract<Expression, { op: 'load' }>;

interface Facts {
  assignments: number;
  reads: number;
  /** Whether every read comes after an assignment that is still in scope. */
  scoped: boolean;
  /** Whether it is read in a loop that its assignment stands outside of. */
  invariant: boolean;
  /** Whether a store stands between its assignment and a read. */
  outlivesStore: boolean;
  loop?: Label | undefined;
  storesBefore?: number;
  value?: Expression;
  lastReader?: Statement;
}

/** Where gang code assigns and reads each variable. It tells a printer which expressions it may fold into their readers. */
export class Usage {
  readonly #facts = new Map<Variable, Facts>();
  #stores = 0;

  constructor({ variables, params, body }: GangFunction) {
    for (const variable of variables) {
      const scoped = !params.has(variable);
      this.#facts.set(variable, { assignments: 0, reads: 0, scoped, invariant: false, outlivesStore: false });
    }
    this.#survey(body, new Set(), undefined);
  }

  /** Whether nothing reads the value that the variable starts with. */
  isScoped(variable: Variable): boolean {
    return this.#facts.get(variable)!.scoped;
  }

  /** Whether the variable has one value, and can be declared where it gets it. */
  isTemporary(variable: Variable): boolean {
    const { assignments, scoped } = this.#facts.get(variable)!;
    return assignments === 1 && scoped;
  }

  /** The one value of a temporary. */
  definitionOf(variable: Variable): Expression | undefined {
    return this.isTemporary(variable) ? this.#facts.get(variable)!.value : undefined;
  }

  onlyReaderOf(variable: Variable): Statement | undefined {
    const { reads, lastReader } = this.#facts.get(variable)!;
    return reads === 1 ? lastReader : undefined;
  }

  /** How `operand` was computed, if it has one reader, and that may as well compute it. */
  originOf(operand: Operand): Expression | undefined {
    return !isLiteral(operand) && this.onlyReaderOf(operand) && this.#isRepeatable(operand)
      ? this.definitionOf(operand)
      : undefined;
  }

  /** The load that `operand` comes from, if it would still give the same wherever `operand` is read. */
  repeatableLoad(operand: Operand): LoadExpression | undefined {
    if (isLiteral(operand) || !this.#isRepeatable(operand)) return undefined;
    const { value, outlivesStore } = this.#facts.get(operand)!;
    return value?.op === 'load' && value.args.length === 1 && !outlivesStore ? value : undefined;
  }

  /** Whether its operands keep their values up to each read, and no read runs more often than the assignment. */
  #isRepeatable(variable: Variable): boolean {
    const { invariant, value } = this.#facts.get(variable)!;
    const keepsValue = (arg: Operand): boolean =>
      isLiteral(arg) || this.isTemporary(arg) || this.#facts.get(arg)!.assignments === 0;
    return this.isTemporary(variable) && !invariant && value!.args.every(keepsValue);
  }

  #survey(statements: readonly Statement[], inScope: Set<Variable>, loop: Label | undefined): void {
    const declared: Variable[] = [];
    for (const statement of statements) {
      for (const operand of operandsOf(statement)) {
        if (isLiteral(operand)) continue;
        const facts = this.#facts.get(operand)!;
        facts.reads++;
        facts.lastReader = statement;
        facts.scoped &&= inScope.has(operand);
        facts.invariant ||= facts.loop !== loop;
        facts.outlivesStore ||= facts.storesBefore !== this.#stores;
      }
      if (statement.op === 'set') {
        const facts = this.#facts.get(statement.to)!;
        facts.assignments++;
        Object.assign(facts, { value: statement.value, loop, storesBefore: this.#stores });
        if (!inScope.has(statement.to)) declared.push(statement.to);
        inScope.add(statement.to);
      } else if ('memory' in statement) {
        this.#stores++;
      } else if (statement.op === 'if') {
        this.#survey(statement.yes, inScope, loop);
        this.#survey(statement.no, inScope, loop);
      } else if ('body' in statement) {
        this.#survey(statement.body, inScope, statement.op === 'loop' ? statement.label : loop);
      }
    }
    for (const variable of declared) inScope.delete(variable);
  }
}

function operandsOf(statement: Statement): readonly Operand[] {
  if (statement.op === 'set') return statement.value.args;
  if (statement.op === 'if') return [statement.test];
  if (statement.op === 'poll') return [statement.cost];
  return 'args' in statement ? statement.args : [];
}
