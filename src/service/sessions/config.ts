/** The `sessions` part of the config file. */
import * as z from 'zod';

export const sessionsConfig = z
  .strictObject({
    idleSeconds: z
      .number()
      .positive()
      .max(7 * 86_400)
      .default(900),
    maxPerTenant: z.int().min(0).default(100),
    max: z.int().min(0).default(1000),
    machine: z
      .string()
      .regex(/^[a-z0-9-]{1,32}$/, 'expected up to 32 lower-case letters, digits and hyphens')
      .default('local'),
  })
  .prefault({});

export type SessionsConfig = z.output<typeof sessionsConfig>;
