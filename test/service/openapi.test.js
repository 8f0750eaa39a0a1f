import assert from 'node:assert/strict';
import { afterEach, test } from 'node:test';
import { Validator } from '@seriousme/openapi-schema-validator';
import * as z from 'zod';
import { killAll, serve, startRedis, until, work } from './helpers.js';

afterEach(killAll);

test('the OpenAPI document is valid, and real answers fit it', async () => {
  const redis = await startRedis();
  const [server] = await Promise.all([serve({}, '--redis', redis.url), work(redis)]);

  const document = (await server.send('/openapi.json')).body;
  const validator = new Validator();
  assert.deepEqual(await validator.validate(document), { valid: true });
  const { paths } = validator.resolveRefs();

  async function fits(route, body, url = route) {
    const answer = await server.send(url, body);
    const { responses } = paths[route][body ? 'post' : 'get'];
    const schema = z.fromJSONSchema(responses[answer.code].content['application/json'].schema);
    assert.deepEqual(schema.safeParse(answer.body).error?.issues, undefined, route);
    return answer.body;
  }

  await fits('/healthz');
  await fits('/v1/languages');
  await fits('/v1/run', { code: 'console.log(1); 2' });
  await fits('/v1/run', { code: 'throw new Error("boom")' });
  await fits('/v1/run', { lang: 'c', code: 'int main() {}', files: { a: 'b' }, collect: ['a'] });
  for (const [name, request] of [
    ['SnippetResult', { code: 'throw 1' }],
    ['ProgramResult', { lang: 'sh', code: 'exit 1' }],
    ['CellResult', { lang: 'python', notebook: true, code: '1' }],
  ]) {
    const fields = Object.keys(await fits('/v1/run', request));
    const { properties } = document.components.schemas[name];
    assert.deepEqual(
      fields.filter((field) => !(field in properties)),
      [],
      `fields that ${name} does not describe`,
    );
  }
  await fits('/v1/run', { code: 1 });
  await fits('/api/v2/runtimes');
  await fits('/api/v2/execute', { language: 'c', files: [{ content: 'int main() {}' }] });
  const judging = { lang: 'sh', code: 'cat', cases: [{ stdin: '1', expected: '2' }] };
  await fits('/v1/judge', judging);
  await fits('/run_code', { language: 'python', code: 'print(1)' });
  await fits('/submissions', { language_id: 46, source_code: 'echo 1' }, '/submissions?wait=true');
  const [{ token }] = await fits('/submissions/batch', { submissions: [{ language_id: 46, source_code: 'echo 1' }] });
  await fits('/submissions/batch', undefined, `/submissions/batch?tokens=${token},other`);
  await fits('/submissions/{token}', undefined, `/submissions/${token}`);
  const judged = await fits('/v1/jobs', judging);
  await until(async () => (await fits('/v1/jobs/{id}', undefined, `/v1/jobs/${judged.id}`)).state === 'done');
  const { id } = await fits('/v1/jobs', { code: '1' });
  await until(async () => (await fits('/v1/jobs/{id}', undefined, `/v1/jobs/${id}`)).state === 'done');
});
