import type { LogLine } from '../index.js';

/** A snippet's log lines, as a model reads them. */
export const logText = (logs: LogLine[]): string =>
  logs.map(({ level, text }) => (level === 'log' ? text : `[${level}] ${text}`)).join('\n');
