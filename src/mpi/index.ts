export type { Operation } from '../launch/across.ts';
export type { Communicator } from './communicator.ts';
export { world } from './job.ts';
export type { Receipt } from './mailbox.ts';
