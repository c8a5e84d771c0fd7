import { javascript } from '@codemirror/lang-javascript';
import { basicSetup, EditorView } from 'codemirror';
import type { Job, Report } from './protocol.ts';
import { element, picture, showActivity, showReport } from './results.ts';
import { Session } from './session.ts';

const TYPING_PAUSE_MILLIS = 500;
const FIRST_EXAMPLE = 'mandelbrot';

const files = import.meta.glob<string>('./kernels/*.ts', { query: '?raw', import: 'default', eager: true });
/** By name. Edits are kept here, so that choosing another example loses none. */
const texts = new Map(Object.entries(files).map(([path, text]) => [/([\w-]+)\.ts$/.exec(path)![1]!, text]));

const example = element<HTMLSelectElement>('example');
const target = element<HTMLSelectElement>('target');
const precision = element<HTMLSelectElement>('precision');
const threads = element<HTMLSelectElement>('threads');
const session = new Session(onReport);
let pause: ReturnType<typeof setTimeout> | undefined;

const editor = new EditorView({
  doc: texts.get(FIRST_EXAMPLE),
  parent: element('editor'),
  extensions: [
    basicSetup,
    javascript({ typescript: true }),
    EditorView.updateListener.of(({ docChanged, state }) => {
      if (!docChanged) return;
      texts.set(example.value, state.doc.toString());
      clearTimeout(pause);
      pause = setTimeout(run, TYPING_PAUSE_MILLIS);
    }),
  ],
});

function run(): void {
  clearTimeout(pause);
  if (target.length === 0) return;
  showActivity('Running…');
  const options = {
    target: target.value,
    precision: precision.value,
    threads: Number(threads.value),
  } as Job['options'];
  session.run({ text: texts.get(example.value)!, width: picture.width, height: picture.height, options });
}

function onReport(report: Report): void {
  if (report.kind !== 'ready') showReport(report, goToLine);
  else if (target.length === 0) {
    const counts = Array.from({ length: report.threads }, (_, k) => String(report.threads - k));
    offer(target, report.targets);
    offer(threads, counts);
    run();
  }
}

function offer(select: HTMLSelectElement, choices: readonly string[]): void {
  select.replaceChildren(...choices.map((choice) => new Option(choice)));
}

function goToLine(line: number): void {
  const { doc } = editor.state;
  const { from, to } = doc.line(Math.min(line, doc.lines));
  editor.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
  editor.focus();
}

offer(example, [...texts.keys()]);
example.value = FIRST_EXAMPLE;
example.onchange = () => {
  editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: texts.get(example.value) } });
  run();
};
target.onchange = () => {
  // WebGPU has no doubles.
  if (target.value === 'webgpu') precision.value = 'fast32';
  run();
};
for (const select of [precision, threads]) select.onchange = run;
element('isolation').textContent = crossOriginIsolated
  ? 'Cross-origin isolated: threads share memory'
  : 'Not cross-origin isolated: one thread';
