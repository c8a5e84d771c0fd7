import { tsPlugin } from '@sveltejs/acorn-typescript';
import { type Options, Parser, type Program } from 'acorn';
import { eraseTypes } from './erase-types.ts';

export interface ParsedModule {
  /** Without types. Its positions hold for the original text and for `code`. */
  readonly program: Program;
  /** The text with spaces in place of its types. */
  readonly code: string;
  /** Whether it imports or exports, as CommonJS does not. */
  readonly isModule: boolean;
}

const TYPESCRIPT = Parser.extend(tsPlugin());
const TYPESCRIPT_WITH_JSX = Parser.extend(tsPlugin({ jsx: true }));

const TYPED: Options = { ecmaVersion: 'latest', sourceType: 'module', ranges: true, locations: true };
/** A `.js` file may be a module or sloppy CommonJS, and only its contents say which. */
const UNTYPED: Options = {
  ecmaVersion: 'latest',
  sourceType: 'script',
  ranges: true,
  allowImportExportEverywhere: true,
  allowAwaitOutsideFunction: true,
  allowReturnOutsideFunction: true,
};

/** The extension of `file` chooses the language. Throws a SyntaxError. */
export function parseModule(text: string, file: string): ParsedModule {
  const parser = /\.[jt]sx$/.test(file) ? TYPESCRIPT_WITH_JSX : /\.[cm]?ts$/.test(file) ? TYPESCRIPT : undefined;
  const program = parser ? parser.parse(text, TYPED) : Parser.parse(text, UNTYPED);
  const isModule = program.body.some(({ type }) => /^(Import|Export)/.test(type));
  return { program, code: parser ? eraseTypes(program, text) : text, isModule };
}
