import type { AnyNode, ForOfStatement, Function as FunctionNode, TryStatement } from 'acorn';
import type { Reference, Scope, Variable } from 'eslint-scope';
import type { FunctionSource } from '../../closures/function-source.ts';
import { assignedSpans } from './definite-assignment.ts';
import { contains, isFunctionNode, mentionsThis, walk } from './scope.ts';

/** A variable of the kernel function that a parallel loop uses. */
export interface Local {
  readonly name: string;
  readonly constant: boolean;
  /** Its value, if it is declared as a constant number. */
  readonly literal: number | undefined;
}

/** What a parallel loop takes from the code around it, and gives back. */
export interface LoopLocals {
  /** Passed to each launch, after the range. */
  readonly locals: readonly Local[];
  /** Functions that the kernel declares and never replaces. They are inlined from their syntax. */
  readonly helpers: ReadonlyMap<string, FunctionNode>;
  readonly assigned: ReadonlySet<string>;
  /** The locals that the loop reads only in updating them, as in `n += 1`. */
  readonly onlyUpdated: ReadonlySet<string>;
  /** The locals that the loop assigns and other code, or its own next launch, reads. */
  readonly outputs: readonly string[];
}

export function findLocals(
  source: FunctionSource,
  loop: ForOfStatement,
  refuse: (node: AnyNode, cause: string, hint: string) => never,
): LoopLocals {
  const { scopes } = source.scopes;
  const references = scopes.flatMap((scope) => scope.references);
  const site = scopes.findLast(({ block }) => contains(block as AnyNode, loop) && (block as AnyNode) !== loop)!;
  const regions: AnyNode[] = [loop.left, loop.body];
  const insideRegions = ({ identifier }: Reference): boolean => regions.some((region) => contains(region, identifier));
  const variables = new Set<Variable>();
  const helpers = new Map<string, FunctionNode>();
  let usesThis = false;

  for (const region of regions) {
    usesThis ||= mentionsThis(region);
    for (const { identifier, resolved } of references.filter((reference) => contains(region, reference.identifier))) {
      if (resolved && contains(isFunctionNode(region) ? region : loop, resolved.scope.block)) continue;
      if (resolve(site, identifier.name) !== resolved) {
        refuse(
          identifier as AnyNode,
          `The parallel loop that calls this sees another variable named '${identifier.name}'`,
          'Rename one of the two.',
        );
      }
      const helper = resolved && functionIn(resolved);
      if (helper && !helpers.has(resolved.name)) regions.push(helper as AnyNode);
      if (helper) helpers.set(resolved.name, helper);
      else if (resolved) variables.add(resolved);
    }
  }
  const locals = [...variables].map(({ name, defs: [definition] }): Local => {
    const constant = definition?.type === 'Variable' && definition.parent.kind === 'const';
    const init = constant && definition.node.id.type === 'Identifier' ? definition.node.init : undefined;
    return {
      name,
      constant,
      literal: init?.type === 'Literal' && typeof init.value === 'number' ? init.value : undefined,
    };
  });
  if (usesThis) locals.push({ name: 'this', constant: true, literal: undefined });
  const readElsewhere = ({ identifier }: Reference): boolean => !contains(loop.body, identifier);
  const assigned = [...variables].filter(({ references }) =>
    references.some((each) => each.isWrite() && insideRegions(each)),
  );
  const isOnlyUpdated = ({ references }: Variable): boolean =>
    references.every((each) => each.isWrite() || !insideRegions(each));
  const usesEval = source.freeReferences.some(({ name }) => name === 'eval');
  const outputs = assigned.filter(
    (variable) =>
      usesEval ||
      variable.references.some((each) => each.isRead() && readElsewhere(each)) ||
      isReadByLaterLaunch(variable, loop),
  );
  for (const attempt of triesAround(source.node as AnyNode, loop)) {
    const output = outputs.find((variable) => isReadAfterError(variable, attempt));
    if (!output) continue;
    refuse(
      loop,
      `If this parallel loop throws, '${output.name}' has no value for the code that catches the error`,
      `Declare '${output.name}' inside the try block, or end the catch block with return or throw.`,
    );
  }
  return {
    locals,
    helpers,
    assigned: new Set(assigned.map(({ name }) => name)),
    onlyUpdated: new Set(assigned.filter(isOnlyUpdated).map(({ name }) => name)),
    outputs: outputs.map(({ name }) => name),
  };
}

/** A launch may be specialised to only assign a variable, and the next one of the same loop to only read it. */
function isReadByLaterLaunch({ references, scope }: Variable, loop: ForOfStatement): boolean {
  const home = scope.block as AnyNode;
  let repeats = false;
  walk(home, (node) => {
    const isAround = node !== loop && contains(node, loop);
    repeats ||= isAround && (/^(For|While|DoWhile)/.test(node.type) || (node !== home && isFunctionNode(node)));
    return isAround;
  });
  if (!repeats) return false;
  const writes = new Set(references.filter((each) => each.isWrite()).map(({ identifier }) => identifier));
  const isIndex = [...writes].some((write) => contains(loop.left, write));
  const spans = isIndex ? [loop] : assignedSpans(loop.body, writes);
  return references.some((each) => each.isRead() && !spans.some((span) => contains(span, each.identifier)));
}

function triesAround(root: AnyNode, loop: AnyNode): TryStatement[] {
  const found: TryStatement[] = [];
  walk(root, (node) => {
    if (node.type === 'TryStatement' && contains(node.block, loop)) found.push(node);
    return contains(node, loop) && node !== loop;
  });
  return found;
}

function isReadAfterError({ references }: Variable, attempt: TryStatement): boolean {
  const { block, handler } = attempt;
  const goesOn = !!handler && !/^(Return|Throw)/.test(handler.body.body.at(-1)?.type ?? '');
  return references.some(
    (each) => each.isRead() && !contains(block, each.identifier) && (goesOn || contains(attempt, each.identifier)),
  );
}

function resolve(scope: Scope | null, name: string): Variable | null {
  return scope && (scope.set.get(name) ?? resolve(scope.upper, name));
}

/** The function that a variable holds for all its life. */
function functionIn({ defs, references }: Variable): FunctionNode | undefined {
  const [definition] = defs;
  if (defs.length !== 1 || references.some((reference) => reference.isWrite() && !reference.init)) return undefined;
  if (definition!.type === 'FunctionName')
    return definition!.node.type === 'FunctionDeclaration' ? (definition!.node as unknown as FunctionNode) : undefined;
  let init = (
    definition!.type === 'Variable' && definition!.node.id.type === 'Identifier' ? definition!.node.init : undefined
  ) as AnyNode | undefined;
  // tsx wraps a function in `__name(f, "f")`, and istanbul puts a counter before it.
  if (init?.type === 'SequenceExpression') init = init.expressions.at(-1);
  if (init?.type === 'CallExpression' && init.callee.type === 'Identifier' && init.callee.name.startsWith('__name'))
    init = init.arguments[0];
  return init && isFunctionNode(init) ? (init as FunctionNode) : undefined;
}
