/** Turns a client's request into a run. A client can ask for less than the operator gives, and never for more. */

import type { LanguageInfo, NetworkOptions, ProgramRun, SnippetRun } from '../index.js';
import { DEFAULT_LIMITS } from '../index.js';
import type { Config } from './config.js';
import { decode } from './decode.js';
import { check, invalid, Refusal } from './refusal.js';
import { type programLimits, programRun, type snippetLimits, snippetRun } from './schemas.js';

type Kind = LanguageInfo['kind'];
type LimitName = keyof typeof programLimits.shape;
export type Ceilings = Record<keyof typeof snippetLimits.shape, number> & Partial<Record<LimitName, number>>;
export type Language = LanguageInfo & { limits: Ceilings };
/** A run of either kind, with every limit filled in. */
export type Run = Omit<SnippetRun, 'lang'> & ProgramRun & Ceilings;

const KINDS = {
  snippet: {
    section: 'snippets',
    request: snippetRun,
    defaults: { ...DEFAULT_LIMITS.snippet, cpuTimeout: undefined },
  },
  program: {
    section: 'programs',
    request: programRun,
    defaults: { ...DEFAULT_LIMITS.program, cpuTimeout: undefined },
  },
} as const;

const ENCODED = ['params', 'ocpvars', 'globals', 'stdin', 'files'] as const;

function ceilings(config: Config, kind: Kind): Ceilings {
  const { section, defaults } = KINDS[kind];
  const own: Partial<Ceilings> = config[section];
  const limits: Partial<Ceilings> = {};
  for (const [name, otherwise] of Object.entries(defaults) as [LimitName, number | undefined][]) {
    limits[name] = own[name] ?? config.sandbox[name] ?? otherwise ?? limits.timeout;
  }
  return limits as Ceilings;
}

export class Policy {
  readonly languages: Language[];
  readonly allowsEval: boolean;
  readonly #network: NetworkOptions | undefined;

  constructor(config: Config, known: LanguageInfo[]) {
    const names = known.map(({ name }) => name);
    const allowed = config.allowLanguages ?? names;
    const unknown = allowed.find((name) => !names.includes(name));
    if (unknown) throw invalid('allowLanguages', `names "${unknown}", but the languages are: ${names.join(', ')}`);
    this.languages = known
      .filter(({ name }) => allowed.includes(name))
      .map((language) => ({ ...language, limits: ceilings(config, language.kind) }));
    this.allowsEval = config.sandbox.allowEval ?? config.sandbox.preset === 'miniapps';
    this.#network = config.sandbox.network;
  }

  /** `request` is parsed JSON, and becomes the run. `tenant` is the API key's, if there is one. */
  admit(request: unknown, tenant: string | undefined): Run {
    const { name, kind, limits } = this.language((request as Partial<Run> | null)?.lang ?? 'javascript');
    // The schema's copy would drop a key named `__proto__`, so the run is made from the original.
    check(KINDS[kind].request, request);
    const run = request as Run;
    run.lang = name;

    for (const limit in limits) {
      const ceiling = limits[limit as LimitName] as number;
      run[limit as LimitName] ??= ceiling;
      if ((run[limit as LimitName] as number) > ceiling)
        throw invalid(limit, `is above this service's limit of ${ceiling}`);
    }
    if (tenant !== undefined) {
      if ((run.tenant ?? tenant) !== tenant) throw invalid('tenant', 'is decided by the API key');
      run.tenant = tenant;
    }
    if (kind === 'snippet' && !this.allowsEval) {
      if (run.allowEval) throw invalid('allowEval', 'is not allowed by this service');
      // Said outright, because a preset would switch it on.
      run.allowEval = false;
    }
    run.network = this.#narrowed(run.network?.allow, kind);
    for (const field of ENCODED) {
      if (run[field] !== undefined) (run[field] as unknown) = decode(run[field], field);
    }
    return run;
  }

  language(name: unknown): Language {
    const language = this.languages.find((each) => each.name === name);
    if (language) return language;
    const names = this.languages.map((each) => each.name).join(', ');
    throw new Refusal('GLOVEBOX_NO_LANGUAGE', `Option "lang" must be one of: ${names}`, 'lang');
  }

  #narrowed(allow: string[] | undefined, kind: Kind): NetworkOptions | undefined {
    const given = this.#network;
    const wider = allow?.findIndex((entry) => !given?.allow?.includes(entry)) ?? -1;
    if (wider >= 0) throw invalid(`network.allow[${wider}]`, "is not an entry of this service's list");
    if (!given && !allow) return undefined;
    // The gateway cannot add headers to a program's TLS, so the operator's are for snippets alone.
    return { ...given, allow: allow ?? given?.allow, headers: kind === 'snippet' ? given?.headers : undefined };
  }
}
