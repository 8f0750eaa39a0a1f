// The service's baseline: the same HTTP framework, calling isolated-vm with a new context for each request.
import { fastify } from 'fastify';
import { isolatedVm } from './baseline.js';

const baseline = isolatedVm();
const app = fastify();
for (const form of ['sync', 'async']) {
  app.post(`/${form}`, async ({ body }) => ({ value: await baseline[form](body.code, body.params) }));
}
console.log(await app.listen({ host: '127.0.0.1', port: 0 }));
