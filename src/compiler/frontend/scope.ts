import type { AnyNode, Identifier, Pattern, Statement } from 'acorn';
import type { FunctionSource } from '../../closures/function-source.ts';
import type { Path } from '../symbolic/paths.ts';
import type { Val } from './values.ts';

/** A variable. Its value is in the flow's state. */
export interface Cell {
  readonly name: string;
  readonly constant?: boolean;
  readonly scope?: Scope;
  /** Passes an assignment on to the element of `arguments` that a sloppy function's parameter is. */
  onAssign?: (value: Val) => void;
}

/** A function from outside the loop, whose text is being translated. Names that its text leaves free are captures. */
export interface Unit {
  readonly path: Path;
  readonly source: FunctionSource;
}

export class Scope {
  readonly parent: Scope | undefined;
  readonly cells = new Map<string, Cell>();

  constructor(parent?: Scope) {
    this.parent = parent;
  }

  declare(name: string, constant = false): Cell {
    const cell = { name, constant, scope: this };
    this.cells.set(name, cell);
    return cell;
  }

  lookUp(name: string): Cell | undefined {
    return this.cells.get(name) ?? this.parent?.lookUp(name);
  }

  /** Whether `cell` was declared in this scope or one inside it. */
  owns(cell: Cell): boolean {
    let scope = cell.scope;
    while (scope && scope !== this) scope = scope.parent;
    return scope === this;
  }

  *visibleCells(): Generator<Cell> {
    yield* this.cells.values();
    if (this.parent) yield* this.parent.visibleCells();
  }
}

export function isFunctionNode(node: AnyNode): boolean {
  return /^(Arrow)?Function(Expression|Declaration)$/.test(node.type);
}

/** Visits `node` and what is inside it. `visit` returns false to skip a node's children. */
export function walk(node: AnyNode, visit: (node: AnyNode) => boolean | undefined): void {
  if (visit(node) === false) return;
  for (const part of Object.values(node)) {
    if (typeof part !== 'object' || part === null) continue;
    for (const child of Array.isArray(part) ? part : [part]) if (typeof child?.type === 'string') walk(child, visit);
  }
}

export function boundNames(pattern: Pattern | null): Identifier[] {
  switch (pattern?.type) {
    case 'Identifier':
      return [pattern];
    case 'ArrayPattern':
      return pattern.elements.flatMap(boundNames);
    case 'ObjectPattern':
      return pattern.properties.flatMap((part) => boundNames(part.type === 'Property' ? part.value : part));
    case 'AssignmentPattern':
      return boundNames(pattern.left);
    case 'RestElement':
      return boundNames(pattern.argument);
    default:
      return [];
  }
}

/** What a piece of syntax holds, as far as scopes and loops care. */
export interface Outline {
  /** The names that `var` declares, outside inner functions. */
  readonly vars: Set<string>;
  /** The names that are assigned to, also in inner functions. */
  readonly assigned: Set<string>;
  readonly mentioned: Set<string>;
  hasFunctions: boolean;
  hasLoops: boolean;
}

const outlines = new WeakMap<AnyNode, Outline>();

export function outlineOf(root: Statement | AnyNode): Outline {
  let outline = outlines.get(root);
  if (outline) return outline;
  outline = { vars: new Set(), assigned: new Set(), mentioned: new Set(), hasFunctions: false, hasLoops: false };
  const { vars, assigned, mentioned } = outline;
  walk(root, (node) => {
    if (node !== root && isFunctionNode(node)) {
      outline.hasFunctions = true;
      for (const name of outlineOf(node).assigned) assigned.add(name);
      for (const name of outlineOf(node).mentioned) mentioned.add(name);
      return false;
    }
    if (node !== root && /^(For|While|DoWhile)/.test(node.type)) outline.hasLoops = true;
    if (node.type === 'Identifier') mentioned.add(node.name);
    else if (node.type === 'AssignmentExpression') for (const { name } of boundNames(node.left)) assigned.add(name);
    else if (node.type === 'UpdateExpression' && node.argument.type === 'Identifier') assigned.add(node.argument.name);
    else if (node.type === 'VariableDeclaration' && node.kind === 'var') {
      for (const { name } of node.declarations.flatMap(({ id }) => boundNames(id))) {
        vars.add(name);
        assigned.add(name);
      }
    }
    return true;
  });
  outlines.set(root, outline);
  return outline;
}

export function contains(outer: { start: number; end: number }, inner: object): boolean {
  const { start, end } = inner as { start: number; end: number };
  return outer.start <= start && end <= outer.end;
}

/** Whether `node` uses the `this` of the function around it. */
export function mentionsThis(node: AnyNode): boolean {
  let found = false;
  walk(node, (inner) => {
    found ||= inner.type === 'ThisExpression';
    return !/^(Function|Class)/.test(inner.type);
  });
  return found;
}
