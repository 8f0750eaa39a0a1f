export { languageNamed, languageOfFile } from './host/languages.js';
export { DEFAULT_LIMITS } from './host/options.js';
export { runSandboxed } from './host/run-sandboxed.js';
export { Sandbox } from './host/sandbox.js';
export { blocking, currentRun } from './host/snippets/host-functions.js';
export { type ErrorCode, GloveboxError } from './protocol/errors.js';
export type * from './protocol/judge-types.js';
export type { LanguageRow } from './protocol/language-row.js';
export type * from './protocol/types.js';
