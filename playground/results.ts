/** The right half of the page. */
import type { Note, Report } from './protocol.ts';

/** Lines that must not wrap, or the caret would point at the wrong place. */
const CODE_FRAME = /((?:^[> ] *\d* \|.*\n?)+)/m;

export function element<Type extends HTMLElement>(id: string): Type {
  return document.getElementById(id) as Type;
}

export const picture = element<HTMLCanvasElement>('picture');

function setText(id: string, text: string): void {
  element(id).textContent = text;
}

/** An empty `activity` says that nothing is running. */
export function showActivity(activity: string): void {
  setText('status', activity);
  element('results').ariaBusy = String(activity !== '');
}

export function showReport(report: Exclude<Report, { kind: 'ready' }>, goToLine: (line: number) => void): void {
  element('error').hidden = report.kind !== 'failed';
  showActivity(report.kind === 'drawn' ? 'Timing…' : '');
  if (report.kind === 'failed') {
    element('error').replaceChildren(...report.message.split(CODE_FRAME).map(errorPart));
  } else if (report.kind === 'drawn') {
    picture.getContext('2d')!.putImageData(new ImageData(report.pixels, picture.width), 0, 0);
    setText('kernel-name', `Lanewise (${report.engine})`);
    for (const id of ['kernel-time', 'plain-time', 'speed-up', 'agreement']) setText(id, '');
    element('remarks').replaceChildren(...report.remarks.map((remark) => remarkItem(remark, goToLine)));
  } else {
    const { kernelMillis, plainMillis, differingPixels } = report;
    for (const [name, millis] of Object.entries({ kernel: kernelMillis, plain: plainMillis })) {
      element<HTMLMeterElement>(`${name}-bar`).value = millis / Math.max(kernelMillis, plainMillis) || 0;
      setText(`${name}-time`, `${millis.toFixed(1)} ms`);
    }
    const ratio = plainMillis / kernelMillis;
    setText('speed-up', ratio > 0 && ratio < Infinity ? `${ratio.toFixed(1)}× as fast.` : 'Too quick to time.');
    const total = (picture.width * picture.height).toLocaleString('en');
    const differing = `${differingPixels.toLocaleString('en')} of ${total} pixels differ.`;
    setText('agreement', differingPixels === 0 ? 'Every pixel is the same.' : differing);
  }
}

/** Prose and code frames take turns. */
function errorPart(text: string, place: number): HTMLElement {
  return Object.assign(document.createElement('span'), { textContent: text, className: place % 2 ? 'frame' : '' });
}

function remarkItem({ line, message }: Note, goToLine: (line: number) => void): HTMLElement {
  const item = document.createElement('li');
  const place = document.createElement(line === undefined ? 'span' : 'button');
  if (line !== undefined) {
    place.textContent = `line ${line}`;
    place.onclick = () => goToLine(line);
  }
  item.append(place, message);
  return item;
}
