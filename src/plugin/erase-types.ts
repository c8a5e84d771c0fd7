/**
 * Takes the types out of a TypeScript tree and its text, and moves nothing else.
 *
 *     (a: Float32Array, k?: number) => a[0]! * <number>k
 *     (a              , k         ) => a[0]  *         k
 *
 * Enums, namespaces, parameter properties and JSX do something when they run. They stay in the text, which then does
 * not parse as JavaScript. In the tree they become plain nodes that declare the same variables.
 */
import type { Node, Program } from 'acorn';
import MagicString from 'magic-string';

/** acorn has no types for TypeScript's nodes. */
interface Tree {
  readonly type: string;
  readonly start: number;
  readonly end: number;
  [field: string]: unknown;
}

const TYPES = /^TS(TypeAnnotation|TypeParameter(Declaration|Instantiation))$/;
const DECLARATIONS_OF_TYPES = /^TS(Interface|TypeAlias)Declaration$|^TS(DeclareFunction|DeclareMethod|IndexSignature)$/;
const TYPED_EXPRESSIONS = /^TS((As|Satisfies|NonNull|Instantiation)Expression|TypeAssertion)$/;
const MODIFIERS = /\b(public|protected|private|readonly|override|abstract)\b/g;

/** Changes `program` in place, and returns the new text. */
export function eraseTypes(program: Program, text: string): string {
  const code = new MagicString(text);
  // Line ends go too, since one may not come before `=>` or after `return`.
  const blank = (start: number, end: number, first = ' '): void => {
    if (start < end) code.update(start, end, first.padEnd(end - start));
  };
  const blankMatches = (start: number, end: number, pattern: RegExp): void => {
    for (const { index, 0: word } of text.slice(start, end).matchAll(pattern))
      blank(start + index, start + index + word.length);
  };

  function erase(node: Tree): Tree | undefined {
    if (TYPES.test(node.type)) {
      // The mark of an optional or definite name stands before the colon.
      const isMarked = node.type === 'TSTypeAnnotation' && /[?!]/.test(text[node.start - 1]!);
      blank(isMarked ? node.start - 1 : node.start, node.end);
      return undefined;
    }
    if (declaresOnlyTypes(node)) {
      if (node.type.endsWith('Specifier')) blankListItem(node);
      else blank(node.start, node.end, ';');
      return undefined;
    }
    if (node.type === 'Identifier' && node.name === 'this') return void blankListItem(node);
    if (TYPED_EXPRESSIONS.test(node.type)) return eraseAround(node, node.expression as Tree);
    eraseKeywords(node);
    const plain = plainEquivalent(node);
    for (const [field, value] of Object.entries(plain)) {
      if (isTree(value)) plain[field] = erase(value) ?? null;
      else if (Array.isArray(value))
        plain[field] = value.flatMap((item) => (isTree(item) ? (erase(item) ?? []) : item));
    }
    return plain;
  }

  function blankListItem({ start, end }: Tree): void {
    blank(start, end + (/^\s*,/.exec(text.slice(end))?.[0].length ?? 0));
  }

  /** Parentheses around the operand lie outside its node, and must stay. */
  function eraseAround({ start, end }: Tree, operand: Tree): Tree | undefined {
    blank(start, start + text.slice(start, operand.start).lastIndexOf('>') + 1);
    blank(operand.end + /^[\s)]*/.exec(text.slice(operand.end, end))![0].length, end);
    return erase(operand);
  }

  function eraseKeywords(node: Tree): void {
    const { type, start, end, key, body } = node;
    if (type === 'Identifier' && node.optional && !node.typeAnnotation) blank(end - 1, end);
    if (type === 'PropertyDefinition' || type === 'MethodDefinition')
      blankMatches(start, (key as Tree).start, MODIFIERS);
    if (node.abstract && type === 'ClassDeclaration') blankMatches(start, (body as Tree).start, /^abstract\b/g);
    if (node.implements) blankMatches(start, (body as Tree).start, /\bimplements\b.*/gs);
    delete node.implements;
  }

  erase(program as unknown as Tree);
  return code.toString();
}

function isTree(value: unknown): value is Tree {
  return typeof (value as Tree | null | undefined)?.type === 'string';
}

function declaresOnlyTypes(node: Tree): boolean {
  const inner = node.type === 'MethodDefinition' ? node.value : node.type.startsWith('Export') && node.declaration;
  return (
    DECLARATIONS_OF_TYPES.test(node.type) ||
    node.declare === true ||
    (node.abstract === true && node.type !== 'ClassDeclaration') ||
    node.importKind === 'type' ||
    node.exportKind === 'type' ||
    (isTree(inner) && declaresOnlyTypes(inner))
  );
}

function plainEquivalent(node: Tree): Tree {
  if (node.type === 'TSParameterProperty') return node.parameter as Tree;
  if (!/^TS(Enum|Module|ImportEquals)Declaration$/.test(node.type)) return node;
  const { start, end, range, id } = node;
  const init = node.type === 'TSModuleDeclaration' ? asFunction(node.body as Tree) : null;
  const declarator = { type: 'VariableDeclarator', start, end, range, id, init };
  return { type: 'VariableDeclaration', start, end, range, kind: 'var', declarations: [declarator] };
}

/** A namespace's body has a function's scope. An asynchronous one gets no probe. */
function asFunction(inner: Tree): Tree {
  const { start, end, range } = inner;
  const body = {
    type: 'BlockStatement',
    start,
    end,
    range,
    body: inner.type === 'TSModuleBlock' ? inner.body : [inner],
  };
  return { type: 'ArrowFunctionExpression', start, end, range, async: true, params: [], body, isNamespace: true };
}

/** Its variables may be properties, which any code can assign to. */
export function isNamespaceBody(node: Node): boolean {
  return 'isNamespace' in node;
}
