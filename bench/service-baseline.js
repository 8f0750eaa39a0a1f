// The service's baseline: the same HTTP framework, calling isolated-vm with a new context for each request.
import { availableParallelism } from 'node:os';
import { fastify } from 'fastify';
import ivm from 'isolated-vm';

const isolates = Array.from({ length: availableParallelism() }, () => new ivm.Isolate({ memoryLimit: 128 }));
const OPTIONS = { timeout: 3000, copy: true };
const copied = (value) => new ivm.ExternalCopy(value).copyInto({ release: true });
let turn = 0;

const app = fastify();

app.post('/sync', async ({ body }) => {
  const context = isolates[0].createContextSync();
  context.global.setSync('params', copied(body.params));
  const value = context.evalSync(body.code, OPTIONS);
  context.release();
  return { value };
});

app.post('/async', async ({ body }) => {
  const context = await isolates[turn++ % isolates.length].createContext();
  context.global.setIgnored('params', copied(body.params));
  const value = await context.eval(body.code, OPTIONS);
  context.release();
  return { value };
});

console.log(await app.listen({ host: '127.0.0.1', port: 0 }));
