/** The entry of a worker under Node. */
import { Console } from 'node:console';
import { readlinkSync, writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { Writable } from 'node:stream';
import { parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { serve } from '../worker.ts';
import { UNKNOWN_THREAD_ID } from './threads.ts';

function systemThreadId(): number {
  try {
    return Number(basename(readlinkSync('/proc/thread-self')));
  } catch {
    return UNKNOWN_THREAD_ID;
  }
}

/** A worker's own streams pass through the main thread's event loop, which may be blocked until the program ends. */
function directStream(descriptor: number): Writable {
  return new Writable({
    write(chunk: Buffer, _encoding, done) {
      for (let written = 0; written < chunk.length; ) {
        try {
          written += writeSync(descriptor, chunk, written);
        } catch (error) {
          if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') break;
        }
      }
      done();
    },
  });
}

let directConsole: Console | undefined;
Object.defineProperty(globalThis, 'console', {
  configurable: true,
  get: () => (directConsole ??= new Console(directStream(1), directStream(2))),
  set: (replacement: Console) => {
    directConsole = replacement;
  },
});

// A timer or a promise that a task left behind has no caller to throw to, and ends this worker.
process.on('uncaughtExceptionMonitor', (error) => console.error('lanewise: uncaught error on a worker:', error));

const port = parentPort!;
void serve(workerData, {
  threadId: systemThreadId(),
  owner: { post: (message) => port.postMessage(message), take: () => receiveMessageOnPort(port) },
  loadTasks: () => void createRequire(import.meta.url)('../../tasks/stolen.js'),
  loadTeams: () => void createRequire(import.meta.url)('../../team/member.js'),
  onExit: (action) => process.on('exit', action),
});
