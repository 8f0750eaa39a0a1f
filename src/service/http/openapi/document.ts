/** The OpenAPI document. Requests are described by the schemas that check them. */
import * as z from 'zod';
import { VERSION } from '../../version.js';
import { uri } from './describe.js';
import { FOREIGN } from './foreign.js';
import { JOBS } from './jobs.js';
import { JUDGING } from './judging.js';
import { PISTON } from './piston.js';
import { RUNS } from './runs.js';
import { SESSIONS } from './sessions.js';

const PARTS = [RUNS, SESSIONS, JUDGING, PISTON, FOREIGN];

export function openApi(has: { keys: boolean; jobs: boolean }): object {
  const parts = has.jobs ? [...PARTS, JOBS] : PARTS;
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of parts.flatMap((part) => Object.entries(part.schemas))) registry.add(schema, { id });
  const { schemas } = z.toJSONSchema(registry, { uri, io: 'input' });
  for (const schema of Object.values(schemas)) {
    // An `$id` may not be a fragment, and the dialect is the document's.
    delete schema.$id;
    delete schema.$schema;
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Glovebox', version: VERSION, description: "Runs other people's code safely." },
    security: has.keys ? [{ apiKey: [] }] : [],
    paths: Object.assign({}, ...parts.map((part) => part.paths)),
    components: { schemas, securitySchemes: { apiKey: { type: 'http', scheme: 'bearer' } } },
  };
}
