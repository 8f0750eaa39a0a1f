export { type ErrorCode, GloveboxError } from './protocol/errors.js';
export type { LanguageRow } from './protocol/language-row.js';
export type * from './protocol/types.js';
