/** The part of a result that snippets and programs share. */
import type { BaseResult, Connection, LimitName, Limits, Status } from '../protocol/types.js';

export interface RunSummary {
  status: Status;
  /** The limit that stopped the run, where it is not the one that the status usually means. */
  limit?: LimitName;
  /** What went wrong, where the status does not say it all. */
  error?: string;
  durationMs?: number;
  cpuMs?: number;
  memoryBytes?: number;
  hostCalls?: number;
}

export interface Traffic {
  torEnabled: boolean;
  connections: Connection[];
}

const MAX_ERROR_CHARS = 1000;

const USUAL_LIMIT: Partial<Record<Status, LimitName>> = {
  timeout: 'timeout',
  memory: 'memoryLimit',
  output: 'outputLimit',
};

function describe({ status, limit }: RunSummary, limits: Required<Limits>): string {
  if (limit === 'hostCallLimit') return 'Exceeded the limit on host calls';
  switch (status) {
    case 'ok':
      return '';
    case 'error':
      return 'Error';
    case 'timeout':
      return 'Timed out';
    case 'memory':
      return `Exceeded the memory limit of ${limits.memoryLimit} MiB`;
    case 'output':
      return `Exceeded the output limit of ${limits.outputLimit} bytes`;
    case 'aborted':
      return 'Aborted';
    case 'busy':
      return 'The queue is full';
    case 'crashed':
      return 'The worker process died';
  }
}

/** A guest's text as one line, with no control characters. */
const oneLine = (text: string): string =>
  text
    .slice(0, MAX_ERROR_CHARS)
    .replace(/[\p{Cc}\u2028\u2029]+/gu, ' ')
    .trim();

/**
 * A function is called when `output` is first read, and most callers never read it. Until then the property is an
 * enumerable accessor, so spreading the result, `JSON.stringify` and `structuredClone` all see the text.
 */
export function setOutput(result: BaseResult, output: string | (() => string)): void {
  if (typeof output === 'string') {
    result.output = output;
    return;
  }
  let state = output as string | (() => string);
  Object.defineProperty(result, 'output', {
    get() {
      if (typeof state === 'function') state = state();
      return state;
    },
    set(text: string) {
      state = text;
    },
  });
}

export function baseResult(
  summary: RunSummary,
  output: string,
  limits: Required<Limits>,
  traffic?: Traffic,
): BaseResult {
  return {
    success: summary.status === 'ok',
    status: summary.status,
    limit: summary.limit ?? USUAL_LIMIT[summary.status],
    output,
    error: (summary.error && oneLine(summary.error)) || describe(summary, limits),
    durationMs: summary.durationMs ?? 0,
    cpuMs: summary.cpuMs ?? 0,
    memoryBytes: summary.memoryBytes ?? 0,
    hostCalls: summary.hostCalls ?? 0,
    torEnabled: traffic?.torEnabled ?? false,
    connections: traffic?.connections ?? [],
  };
}

/** Whether a run ended for a reason outside its code, so that its result says nothing about that code. */
export const wasInterrupted = ({ status }: BaseResult): boolean =>
  status === 'busy' || status === 'aborted' || status === 'crashed';
