/** Where machine code is kept between processes: the program's prebuilt folder, and then the user's cache. */
import { writeFileSync } from 'node:fs';
import type { CodeStore, TargetName } from '../../kernel/backend.ts';
import type { StoreKey } from '../../kernel/store/key.ts';
import { cacheKey, findEntries, storeEntry } from '../../platform/node/cache.ts';
import { buildIdentity } from '../../platform/node/version.ts';
import type { AddressSpace } from '../cpu/address-space.ts';
import type { StoredCode } from '../cpu/backend.ts';
import { CpuExecutable } from '../cpu/executable.ts';
import { loadable } from './loadable.ts';
import { prebuiltFolder } from './prebuilt/folder.ts';
import { PLATFORM } from './prebuilt/manifest.ts';
import { readVariant, variantText } from './variant-file.ts';

/** Machines with different `instructionSet`s for one target may share a cache. */
export function nativeStore(target: TargetName, instructionSet: string, space: AddressSpace): CodeStore | undefined {
  const keyInCache = ({ subject, fit }: StoreKey): string => cacheKey(PLATFORM, instructionSet, subject, fit);
  const build = buildIdentity();
  if (!build) return undefined;
  return {
    build,
    *find(key) {
      yield* prebuiltFolder()?.find(key) ?? [];
      const name = keyInCache(key);
      for (const { bytes } of findEntries(name)) yield* readVariant(name, bytes);
    },
    add(key, make) {
      const variant = make();
      const name = keyInCache(key);
      try {
        if (variant) storeEntry(name, 'variant', (path) => writeFileSync(path, variantText(name, variant)));
      } catch {
        // Without a cache, the next process compiles again.
      }
    },
    restore(code, loop) {
      const { shape, base64 } = code as StoredCode;
      const printed = loadable(Buffer.from(base64, 'base64'), () => loop.symbol);
      return new CpuExecutable(target, shape, printed, space, loop);
    },
  };
}
