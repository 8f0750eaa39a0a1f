/**
 * Bundles one package. On a thread of its own it holds up nothing in the host, can be stopped, and has an esbuild
 * process that it may end without disturbing a host that uses esbuild too.
 */
import { parentPort, workerData } from 'node:worker_threads';
import { stop } from 'esbuild';
import { bundle } from './bundle.js';

try {
  parentPort?.postMessage(await bundle(workerData));
} finally {
  await stop();
}
