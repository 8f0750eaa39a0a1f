export { FairQueue } from '../protocol/fair-queue.js';
