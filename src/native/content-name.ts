import { basename } from 'node:path';

const DIGEST_LENGTH = 32;
const DIGEST_IN_NAME = new RegExp(`(?:^|\\.)([0-9a-f]{${DIGEST_LENGTH}})\\.\\w+$`);

export function sha256(content: string | Uint8Array): string {
  return process.getBuiltinModule('node:crypto').createHash('sha256').update(content).digest('hex');
}

export function digestOf(content: string | Uint8Array): string {
  return sha256(content).slice(0, DIGEST_LENGTH);
}

/**
 * `DIGEST.extension`. A file whose name ends so carries its own checksum, and its path never means other code:
 * the dynamic linker answers a path that it has seen with the code that it loaded then.
 */
export function contentName(bytes: Uint8Array, extension: string): string {
  return `${digestOf(bytes)}.${extension}`;
}

/** Whether `bytes` differ from what the file's name promises. A name without a digest promises nothing. */
export function isDamaged(path: string, bytes: Uint8Array): boolean {
  const promised = DIGEST_IN_NAME.exec(basename(path))?.[1];
  return promised !== undefined && promised !== digestOf(bytes);
}
