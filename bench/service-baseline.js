// The service's baseline: the same HTTP framework, calling isolated-vm with a new context for each request.
import { fastify } from 'fastify';
import { isolatedVm } from './baseline.js';

let baseline = isolatedVm();

/** Released contexts can pile up past an isolate's memory limit, which disposes of it. New isolates then take over. */
async function run(form, { code, params }) {
  const used = baseline;
  try {
    return await used[form](code, params);
  } catch {
    if (baseline === used) baseline = isolatedVm();
    return baseline[form](code, params);
  }
}

const app = fastify();
for (const form of ['sync', 'async']) app.post(`/${form}`, async ({ body }) => ({ value: await run(form, body) }));
console.log(await app.listen({ host: '127.0.0.1', port: 0 }));
