import { transformSync } from 'esbuild';
import { expect, test } from 'vitest';
import { parseModule } from '#dist/plugin/parse-module';

const printed = (code, loader) =>
  transformSync(code, {
    loader,
    minifySyntax: true,
    minifyWhitespace: true,
    tsconfigRaw: { compilerOptions: { verbatimModuleSyntax: true } },
  }).code;

test.each([
  '(a: Float32Array, k?: number, m?, { n }: Options = {}, ...rest: number[]) => a[0]! * <number>k',
  'const f = <T,>(x: T): {\n  y: T\n} => ({ y: x }) as { y: T }',
  'f((a as number) + (<number>(b)), ((c)!) satisfies T, g<number>(1), new Map<string, number>(), h<T>)',
  'let a!: number, b: [x: number]; a = (b as unknown as number[])[0]!; (a as number)++; [a!, , a] = b',
  'function f(this: Window, a: number): a is 1 { type T = 1; interface U {} return a === 1 }',
  'function f(a: 1): 1; function f(a: number) { if (a) { type T = 1 } else return }',
  'import type A from "a"; import { type B, c, type D } from "b"; export type { A }; export { type B, c }',
  'declare const x: number; export declare function f(): void; export interface I {} export type T = 1; declare global {}',
  `abstract class A<T> extends B<T> implements C, D<{ e: 1 }> {
    private static readonly a?: number = 1; declare b: T; c!: T; abstract d(): void; abstract e: 1; [key: string]: unknown;
    m(a: 1): void; public override m<U>(a: number): void {} protected get g(): number { return 1 }
  }`,
  'try {} catch (error: unknown) {} for (const x of xs as number[]) a?.b!.c<T>?.(x)',
])('erases the types of %s as esbuild does, and moves nothing', (text) => {
  const { code } = parseModule(text, 'a.ts');
  expect(printed(code, 'js')).toBe(printed(text, 'ts'));
  expect(code).toHaveLength(text.length);
  expect([...code].filter((character, k) => character !== text[k] && !' ;'.includes(character))).toEqual([]);
});

test.each(['enum E { a }', 'namespace N { export const a = 1 }', 'class A { constructor(private a: number) {} }'])(
  'leaves %s in the text, which is then not JavaScript',
  (text) => expect(() => printed(parseModule(text, 'a.ts').code, 'js')).toThrow(),
);
