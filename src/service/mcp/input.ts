/** What the tools' input schemas share. */

import * as z from 'zod';
import { isPlainObject } from '../schemas.js';

export const sessionName = z.string().max(200);

const withoutNulls = (input: unknown): unknown =>
  isPlainObject(input) ? Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null)) : input;

/** Some models fill in every field, and write null for one that they do not mean. */
export const toolInput = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess(withoutNulls, z.strictObject(shape));
