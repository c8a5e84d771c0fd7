/** Replaces src/closures/call-site.ts. A page cannot read source maps, so the place is the one in the served script. */
import type * as Node from '../closures/call-site.ts';
import { captureFrames } from '../closures/stack-frames.ts';
import type { Site } from '../diagnostics/location.ts';

const sites = new Map<string, Site>();

export const callerSite: typeof Node.callerSite = (name, above = callerSite) => {
  const [frame] = 'captureStackTrace' in Error ? captureFrames(above, 1) : [];
  const location = {
    file: frame?.getFileName() ?? '<unknown>',
    line: frame?.getLineNumber() ?? 1,
    column: frame?.getColumnNumber() ?? 1,
  };
  const key = `${location.file}:${location.line}:${location.column}:${name}`;
  if (!sites.has(key)) sites.set(key, { name, location: () => location });
  return sites.get(key)!;
};
