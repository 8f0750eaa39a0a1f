import type { CallToolResult } from '@modelcontextprotocol/server';
import { asRefusal } from '../refusal.js';
import { textAnswer } from './answer.js';

/** A refusal is a result and not an error of the protocol, so that the model reads it and can try again. */
export function answerFailure(error: unknown): CallToolResult {
  const { code, message } = asRefusal(error);
  if (code === 'GLOVEBOX_INTERNAL') console.error(error);
  return textAnswer(message, true);
}
