import { PROGRAMS } from './programs.js';
import { PYTHON } from './python.js';
import { SNIPPETS } from './snippets.js';

export interface Example {
  title: string;
  code: string;
  /** Params as JSON for a snippet, or stdin for a program. */
  input?: string;
  /** Choosing it switches "Keep state" on. */
  keepsState?: true;
}

const BY_LANGUAGE = new Map(Object.entries({ ...SNIPPETS, python3: PYTHON, ...PROGRAMS }));
const BLANK: Example = { title: 'Blank', code: '' };

/** The first is what the editor starts with. */
export const examplesOf = (language: string): Example[] => [...(BY_LANGUAGE.get(language) ?? []), BLANK];
