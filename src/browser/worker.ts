/** The entry of a worker in a browser. */
import type { WorkerData } from '../runtime/pool/owner.ts';
import { serve } from '../runtime/worker.ts';
import type { Greeting } from './threads.ts';

declare const self: {
  onmessage: (event: { data: unknown }) => void;
  postMessage(message: unknown): void;
  reportError(error: unknown): void;
};

self.onmessage = (greeting) => {
  const { data, sent } = greeting.data as Greeting;
  const mail: { message: unknown }[] = [];
  let received = 0;
  self.onmessage = (event) => {
    received = (received + 1) | 0;
    mail.push({ message: event.data });
  };
  serve(data as WorkerData, {
    threadId: 1,
    owner: { post: (message) => self.postMessage(message), take: () => mail.shift() },
    needsTurn: () => ((Atomics.load(sent, 0) - received) | 0) > 0,
    loadTasks() {},
    loadTeams() {},
    onExit() {},
    // The owner hears of an uncaught error, but not of a rejected promise.
  }).catch((error) => self.reportError(error));
};
