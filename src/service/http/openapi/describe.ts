/** The pieces from which each group of routes describes itself. */
import type * as z from 'zod';

/** One group of routes. Its paths refer to schemas by name, its own or another group's. */
export interface ApiPart {
  schemas: Record<string, z.ZodType>;
  paths: Record<string, object>;
}

export const uri = (name: string): string => `#/components/schemas/${name}`;
export const json = (name: string): object => ({ 'application/json': { schema: { $ref: uri(name) } } });
export const text = (type: string): object => ({ [type]: { schema: { type: 'string' } } });

const REFUSALS = {
  400: 'Bad input. `field` names the option at fault.',
  404: 'It does not exist, or has expired.',
  410: 'The session has expired, or was lost in a restart.',
  413: 'The request is too large.',
  422: 'The idempotency key was used for another request.',
  429: 'The queue is full. Retry-After says when to try again.',
  503: 'Redis does not answer.',
};

export function operation(
  operationId: string,
  summary: string,
  content: object,
  refusals: (keyof typeof REFUSALS)[] = [],
  code = 200,
): object {
  const refused = (description: string): object => ({ description, content: json('Refusal') });
  const responses = {
    [code]: { description: summary, content },
    ...Object.fromEntries(refusals.map((status) => [status, refused(REFUSALS[status])])),
    default: refused('The request was refused.'),
  };
  return { operationId, summary, responses };
}

export const post = (body: string, rest: object): object => ({
  post: { requestBody: { required: true, content: json(body) }, ...rest },
});
