/** How the OpenAPI document describes the routes under `/v1/sessions`. */
import * as z from 'zod';
import { programRun, snippetRun } from '../../schemas.js';
import { type ApiPart, json, operation, post, text } from './describe.js';

const parameter = (name: string, where: 'path' | 'query', description: string): object => ({
  name,
  in: where,
  required: where === 'path',
  description,
  schema: { type: 'string' },
});

const ID = parameter('id', 'path', 'From POST /v1/sessions');
const BYTES = { 'application/octet-stream': {} };
const inSession = programRun.omit({ notebook: true });

export const SESSIONS: ApiPart = {
  schemas: {
    SessionOptions: z.union([snippetRun.omit({ code: true }), inSession.omit({ code: true })]),
    SessionRun: z.union([snippetRun, inSession.partial({ lang: true })]),
    Session: z.object({ id: z.string() }),
    SessionFiles: z.array(
      z.object({
        name: z.string(),
        path: z.string().describe('From the working folder'),
        type: z.enum(['file', 'directory', 'link', 'other']),
        size: z.int(),
        modifiedMs: z.number().describe('Milliseconds since 1970'),
      }),
    ),
  },
  paths: {
    '/v1/sessions': post('SessionOptions', {
      ...operation('openSession', 'Open a session', json('Session'), [400, 413, 429]),
      description: "The options are the defaults of its runs. `lang` decides whether it is a snippet's or a program's.",
    }),
    '/v1/sessions/{id}': {
      parameters: [ID],
      delete: operation('closeSession', 'Close a session, and abort its runs', {}, [404, 410], 204),
    },
    '/v1/sessions/{id}/run': {
      parameters: [ID],
      ...post('SessionRun', {
        ...operation(
          'runInSession',
          'Run code in a session',
          { ...json('Result'), ...text('text/event-stream') },
          [400, 404, 410, 413, 429],
        ),
        description:
          'It answers and streams as /v1/run does. To hang up interrupts a Python cell, and keeps its state. ' +
          'If the cell has to be killed, the next result has `stateLost`.',
      }),
    },
    '/v1/sessions/{id}/files': {
      parameters: [ID, parameter('path', 'query', 'A folder. Default: the working folder.')],
      get: operation('listFiles', "List one of a session's folders", json('SessionFiles'), [400, 404, 410]),
    },
    '/v1/sessions/{id}/files/{path}': {
      parameters: [ID, parameter('path', 'path', 'From the working folder. It may hold slashes.')],
      put: {
        requestBody: { required: true, content: BYTES },
        ...operation('writeFile', 'Upload a file, up to diskLimit', {}, [400, 404, 410, 413], 204),
      },
      get: operation('readFile', 'Download a file', BYTES, [400, 404, 410, 413]),
      delete: operation('removeFile', 'Remove a file or a folder', {}, [400, 404, 410], 204),
    },
  },
};
