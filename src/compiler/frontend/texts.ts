import type { Path } from '../symbolic/paths.ts';
import { valueAt } from './host-values.ts';
import { tableElement } from './tables.ts';
import type { Translator } from './translator.ts';
import type { Host, Row, Val } from './values.ts';

/**
 * A long string from outside, or one among many in a table, is a row. The loop never sees the string itself: each
 * launch answers the loop's questions for the whole table.
 *
 *     words[i].startsWith('un')   =>   words.map((word) => word.startsWith('un'))[i]
 */

/** Shorter strings are flags, for which a loop is specialised. */
export const MAX_FLAG_LENGTH = 64;

export function isText(value: Val): value is Row {
  return value.kind === 'row' && value.isText === true;
}

/** The string at `path` as a row, if a variant for that very string would be wasted. */
export function asText(t: Translator, path: Path): Row | undefined {
  const isLong = (value: unknown): boolean => typeof value === 'string' && value.length > MAX_FLAG_LENGTH;
  if (path.kind === 'fixed' || !isLong(path.sample)) return undefined;
  const { inputs } = t.env;
  valueAt(t, inputs.derived(path, 'is long', path.name, isLong));
  const table = inputs.derived(path, 'as a table', path.name, (text: string) => [text]);
  return { kind: 'row', table, index: t.b.f64(0), isText: true };
}

/** `ask(value)`, worked out by each launch. `label` tells questions apart. */
export function answerFor(t: Translator, value: Row | Host, label: string, ask: (value: never) => unknown): Val {
  const { inputs } = t.env;
  if (value.kind === 'host') return valueAt(t, inputs.derived(value.path, label, value.path.name, ask));
  const { table, index } = value;
  return tableElement(
    t,
    inputs.derived(table, label, table.name, (rows: never[]) => rows.map((row) => ask(row))),
    index,
  );
}

/** `ask(other, text)`, worked out by each launch for every text of the table. */
export function answerWith(
  t: Translator,
  { table, index }: Row,
  other: Path,
  label: string,
  ask: (other: never, text: string) => unknown,
): Val {
  const askEach = (owner: never, texts: string[]): unknown[] => texts.map((text) => ask(owner, text));
  return tableElement(t, t.env.inputs.computed([other, table], label, `${other.name}[]`, askEach), index);
}
