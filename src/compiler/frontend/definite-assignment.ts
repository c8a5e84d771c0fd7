import type { AnyNode } from 'acorn';
import { boundNames, isFunctionNode, walk } from './scope.ts';

/**
 * The stretches of `body` in which the text alone shows that the variable has been assigned, given its `writes`.
 * It looks only at assignments that stand directly in a block or at the start of a `for`, so it may miss some.
 */
export function assignedSpans(body: AnyNode, writes: ReadonlySet<unknown>): { start: number; end: number }[] {
  const spans: { start: number; end: number }[] = [];
  const note = (node: AnyNode | null | undefined, end: number): void => {
    if (node?.type === 'ExpressionStatement') note(node.expression, end);
    else if (node?.type === 'SequenceExpression') for (const part of node.expressions) note(part, end);
    else if (node?.type === 'VariableDeclaration') for (const part of node.declarations) note(part, end);
    else if (node && targetsOf(node).some((name) => writes.has(name))) spans.push({ start: node.end, end });
  };
  if (body.type !== 'BlockStatement') note(body, body.end);
  walk(body, (node) => {
    if (node.type === 'BlockStatement') for (const statement of node.body) note(statement, node.end);
    else if (node.type === 'ForStatement') note(node.init, node.end);
    return !isFunctionNode(node);
  });
  return spans;
}

function targetsOf(node: AnyNode): AnyNode[] {
  if (node.type === 'VariableDeclarator') return boundNames(node.id);
  return node.type === 'AssignmentExpression' && node.operator === '=' ? boundNames(node.left) : [];
}
