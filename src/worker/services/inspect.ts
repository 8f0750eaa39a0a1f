/** Formats a little JSON data for the guest's console, which spares the guest loading an inspector of its own. */
import { inspect } from 'node:util';
import { MAX_JSON_ARGUMENT } from '../../protocol/library-limits.js';
import { text } from './arguments.js';

export const inspectJson = (_run: unknown, json: unknown): string =>
  inspect(JSON.parse(text(json, MAX_JSON_ARGUMENT, 'The data')));
