import type { Remark as CompilerRemark } from '../../compiler/compilation.ts';
import type { Precision } from '../../compiler/precision.ts';
import { sourceLines } from '../../diagnostics/code-frame.ts';
import type { SourceLocation } from '../../diagnostics/location.ts';
import type { TargetName } from '../backend.ts';

/** Something that the compiler found or decided about one place in the source. */
export interface Remark {
  /** What it is about, such as `gather` or `copy`. */
  readonly kind: CompilerRemark['kind'];
  /** What happens there, and why. */
  readonly message: string;
  /** What would make it faster, if anything would. */
  readonly advice: string | undefined;
  /** The place in the user's own source. */
  readonly location: Pick<SourceLocation, 'file' | 'line' | 'column'>;
}

export interface ExplanationParts extends Pick<Explanation, 'name' | 'target' | 'precision' | 'lanes' | 'threads'> {
  readonly remarks: readonly (Remark & { readonly location: SourceLocation })[];
}

const MAX_COLUMNS = 120;

/** How a call would run. It prints as the user's source, with the remarks under their lines. */
export class Explanation {
  /** The kernel's name. */
  readonly name: string;
  /** The kind of code that runs. */
  readonly target: TargetName;
  /** The precision that it is compiled for. */
  readonly precision: Precision;
  /** The iterations that one instruction works on, in the widest loop. 1 for scalar code. */
  readonly lanes: number;
  /** The most threads that a loop may use. One that ends within microseconds stays on the caller. */
  readonly threads: number;
  /** In the order of the source. */
  readonly remarks: readonly Remark[];
  readonly #texts = new Map<string, string | undefined>();

  constructor({ name, target, precision, lanes, threads, remarks }: ExplanationParts) {
    this.name = name;
    this.target = target;
    this.precision = precision;
    this.lanes = lanes;
    this.threads = threads;
    for (const { location } of remarks) this.#texts.set(location.file, location.text);
    const files = [...this.#texts.keys()];
    // A helper that is inlined twice gives the same remarks twice.
    const distinct = new Map(
      remarks.map(({ kind, message, advice, location: { file, line, column } }) => [
        [file, line, column, message].join('\n'),
        { kind, message, advice, location: { file, line, column } },
      ]),
    );
    this.remarks = [...distinct.values()].sort(
      ({ location: a }, { location: b }) =>
        files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line || a.column - b.column,
    );
  }

  /** A summary, then each line that has remarks. */
  toString(): string {
    const counts = `${plural(this.lanes, 'lane')}, ${this.threads > 1 ? 'up to ' : ''}${plural(this.threads, 'thread')}`;
    const sections = [...this.#texts].map(([file, text]) => {
      const remarks = this.remarks.filter(({ location }) => location.file === file);
      return [file, ...annotate(text === undefined ? [] : sourceLines(text), remarks)].join('\n');
    });
    return [`${this.name}: ${this.target}, ${this.precision}, ${counts}`, ...sections].join('\n\n');
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }
}

function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

function annotate(lines: readonly string[], remarks: readonly Remark[]): string[] {
  const gutter = String(remarks.at(-1)!.location.line).length + 2;
  let shown: string | undefined;
  return remarks.flatMap(({ kind, message, advice, location: { line, column } }) => {
    const skipped = column > MAX_COLUMNS ? column - MAX_COLUMNS / 2 : 0;
    const source = (lines[line - 1] ?? '').slice(skipped, skipped + MAX_COLUMNS);
    const row = `${String(line).padStart(gutter)} | ${source}`.trimEnd();
    const margin = `${' '.repeat(gutter)} | ${source.slice(0, column - 1 - skipped).replace(/[^\t]/g, ' ')}`;
    const rows = [...(row === shown ? [] : [row]), `${margin}^ ${kind}: ${message}`];
    shown = row;
    return advice ? [...rows, `${margin}  ${advice}`] : rows;
  });
}
