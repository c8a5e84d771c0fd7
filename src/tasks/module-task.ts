import type { Site } from '../diagnostics/location.ts';
import { Program } from './copy/program.ts';
import { type AnyTask, makeTask } from './task-object.ts';

/** A task for an export, which each thread loads for itself when it first runs it. */
export function moduleTask(url: string, name: string, site: Site, isStep = false): AnyTask {
  const program = Program.of({ nodes: [{ kind: 'export', url, name }], bytes: 0 });
  const routine = { site, program, node: 0, isStep };
  return makeTask({ site, source: { url, name }, prepare: () => routine });
}
