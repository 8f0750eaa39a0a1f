import * as z from 'zod';
import { pistonRequest } from '../../compat/piston.js';
import { type ApiPart, json, operation, post } from './describe.js';

const pistonStage = z.object({
  stdout: z.string(),
  stderr: z.string(),
  output: z.string(),
  code: z.int().nullable(),
  signal: z.string().nullable(),
  message: z.string().nullable(),
  status: z.enum(['RE', 'SG', 'TO', 'OL', 'EL', 'XX']).nullable(),
  cpu_time: z.int(),
  wall_time: z.int(),
  memory: z.number(),
});

export const PISTON: ApiPart = {
  schemas: {
    PistonRuntimes: z.array(z.object({ language: z.string(), version: z.string(), aliases: z.array(z.string()) })),
    PistonRequest: pistonRequest,
    PistonResult: z.object({
      language: z.string(),
      version: z.string(),
      compile: pistonStage.optional(),
      run: pistonStage,
    }),
  },
  paths: {
    '/api/v2/runtimes': { get: operation('pistonRuntimes', "Piston's list of runtimes", json('PistonRuntimes')) },
    '/api/v2/execute': post(
      'PistonRequest',
      operation('pistonExecute', "Piston's way to run a program", json('PistonResult'), [400, 413, 429]),
    ),
  },
};
