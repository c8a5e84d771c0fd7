/** Leaves the lines of barriers and of changes of settings in a trace. */
import { callerSite } from '../closures/call-site.ts';
import type { AnyFunction } from '../diagnostics/location.ts';
import { settingsObserver } from '../runtime/settings.ts';
import { tracing } from './hooks.ts';

/** Marks this moment, at the line that called `caller`. */
export function markCall(name: string, caller: AnyFunction): void {
  tracing.tracer?.mark(callerSite(name, caller));
}

settingsObserver.onChange = (change, caller) =>
  tracing.tracer?.mark(callerSite(caller.name, caller), JSON.stringify(change));
