import type { LogLine } from '../../protocol/types.js';

const writer =
  (level: LogLine['level']) =>
  (...args: unknown[]): void =>
    kernel.log(level, args.map((arg) => (typeof arg === 'object' ? JSON.stringify(arg) : String(arg))).join(' '));

export const console = {
  log: writer('log'),
  info: writer('info'),
  warn: writer('warn'),
  error: writer('error'),
  debug: writer('debug'),
};

export const print = console.log;
