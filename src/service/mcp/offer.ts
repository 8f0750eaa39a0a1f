/** What this config and this machine give a model. The tools and their descriptions are both made from it. */
import type { Config } from '../config.js';
import type { Language } from '../policy.js';
import type { Runner } from '../runner.js';
import { MIB } from '../schemas.js';
import { isPython } from './language.js';

export interface Offer {
  /** Those that work here. The first is the default. */
  languages: Language[];
  /** The language that a session's jail is opened with. With none there is no jail, and so no files. */
  jailLanguage: string | undefined;
  /** An operator's own module of that name comes first. */
  hasSnippetFs: boolean;
  cwd: string;
  maxSessions: number;
}

/**
 * What a run prints is cut as it goes, so this bounds only its value and its displays. A model is shown just the two ends
 * of those too, so the limit is set far past what a careless `return` of a whole data set gives.
 */
const OUTPUT_LIMIT = 64 * MIB;

/** The defaults that differ from those of `serve`. */
export const withMcpDefaults = (config: Config): Config => ({
  ...config,
  sandbox: { ...config.sandbox, outputLimit: config.sandbox.outputLimit ?? OUTPUT_LIMIT },
});

export function offerOf({ config: { sandbox, sessions }, policy }: Runner): Offer {
  const languages = policy.languages.filter(({ available }) => available);
  if (languages.length === 0) throw new Error('None of the languages in "allowLanguages" works on this machine');
  const jailLanguage = (languages.find(isPython) ?? languages.find(({ kind }) => kind === 'program'))?.name;
  const ownModules = [...Object.keys(sandbox.modules ?? {}), ...(sandbox.packages ?? [])];
  return {
    languages,
    jailLanguage,
    hasSnippetFs: !!jailLanguage && !ownModules.some((name) => /^(node:)?fs(\/promises)?$/.test(name)),
    cwd: sandbox.cwd ?? '/tmp',
    maxSessions: Math.min(sessions.max, sessions.maxPerTenant),
  };
}
