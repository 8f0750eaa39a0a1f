/** A run's result as the model reads it and the SDK stores it: JSON of a bounded size, with no empty field. */
import type { CellResult, SnippetResult } from '../../index.js';
import { clip, MAX_PART_CHARS } from '../clip.js';
import { logText } from '../log-text.js';
import { plainJson } from '../plain-json.js';

export interface CodeToolOutput {
  /** The code's value. It is text if JSON cannot hold it, or if it had to be cut. */
  value?: unknown;
  /** What the code printed. */
  logs?: string;
  /** Present if the run failed. */
  error?: string;
  /** Says that the session's variables are gone. */
  note?: string;
}

const cellText = ({ displays }: CellResult): string[] =>
  displays.map((display) => display['text/plain']).filter((text) => typeof text === 'string');

function valueForModel(result: SnippetResult | CellResult): unknown {
  const { value } = result;
  if (typeof value === 'string') return clip(value);
  const asText = 'displays' in result ? cellText(result).at(-1) : result.output;
  // Python's None is the value of any statement that is only a call, such as `print`.
  if (value === undefined || (value === null && 'displays' in result)) return undefined;
  try {
    const json = JSON.stringify(plainJson(value));
    return json.length <= MAX_PART_CHARS ? JSON.parse(json) : clip(json);
  } catch {
    return clip(asText ?? '');
  }
}

/** The run's `cutOutput` has cut what it printed. To cut that again would hide how much was left out. */
function logsOf(result: SnippetResult | CellResult): string {
  if ('logs' in result) return logText(result.logs);
  // A value that is not data, such as a DataFrame, is only among the displays. One that is data is the last of them.
  const shown = cellText(result).slice(0, result.value == null ? undefined : -1);
  const stderr = result.stderr.replace(result.exception?.stack ?? '', '');
  return [result.stdout, clip(shown.map((text) => text.trimEnd()).join('\n')), stderr]
    .map((text) => text.trimEnd())
    .filter(Boolean)
    .join('\n');
}

export function outputOf(result: SnippetResult | CellResult): CodeToolOutput {
  const value = valueForModel(result);
  const logs = logsOf(result);
  const { stack } = result.exception ?? {};
  // A limit's stack shows where the code was, and only `error` says what stopped it.
  const error = result.status === 'error' && stack ? stack : [result.error, stack].filter(Boolean).join('\n');
  return {
    ...(value !== undefined && { value }),
    ...(logs && { logs: logs.toWellFormed() }),
    ...(!result.success && { error: clip(error.trimEnd()) }),
  };
}
