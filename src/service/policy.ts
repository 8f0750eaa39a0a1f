/** Turns a client's request into a run. A client can ask for less than the operator gives, and never for more. */

import { randomUUID } from 'node:crypto';
import type { LanguageInfo, Limits, NetworkOptions, ProgramRun, SandboxOptions, SnippetRun } from '../index.js';
import { DEFAULT_LIMITS, languageNamed } from '../index.js';
import { newBudget } from '../protocol/value/build.js';
import type { Config, TenantOptions } from './config.js';
import { decode } from './decode.js';
import { check, invalid, Refusal } from './refusal.js';
import { type programLimits, programRun, snippetRun } from './schemas.js';

type Kind = LanguageInfo['kind'];
type CeilingName = keyof typeof programLimits.shape;
export type Ceilings = Record<keyof Limits, number> & Partial<Record<CeilingName, number>>;
export type Language = LanguageInfo & { limits: Ceilings };
/** A run of either kind, with every limit filled in. */
export type Run = Omit<SnippetRun, 'lang'> & ProgramRun & Ceilings;

const KINDS = {
  snippet: {
    section: 'snippets',
    request: snippetRun,
    defaults: { ...DEFAULT_LIMITS.snippet, cpuTimeout: undefined, hostCallLimit: undefined },
  },
  program: {
    section: 'programs',
    request: programRun,
    defaults: {
      ...DEFAULT_LIMITS.program,
      cpuTimeout: undefined,
      hostCallLimit: undefined,
      stackLimit: undefined,
      collectLimit: undefined,
    },
  },
} as const;

const ENCODED = ['params', 'ocpvars', 'globals', 'stdin', 'files'] as const;

/** What one tenant may have. */
interface Terms {
  languages: Language[];
  network: NetworkOptions | undefined;
}

function ceilings(config: Config, kind: Kind, own: TenantOptions | undefined): Ceilings {
  const { section, defaults } = KINDS[kind];
  // The first of these that sets a limit decides it.
  const layers: (Partial<Ceilings> | undefined)[] = [own?.[section], own, config[section], config.sandbox, defaults];
  const limits: Partial<Ceilings> = {};
  for (const name of Object.keys(defaults) as CeilingName[]) {
    limits[name] = layers.find((layer) => layer?.[name] !== undefined)?.[name];
  }
  limits.cpuTimeout ??= limits.timeout;
  return limits as Ceilings;
}

/** `./a`, `a.js` and `a/index.js` can all answer the same `require`, so they count as one name. */
const moduleStem = (name: string): string =>
  name.replace(/^(\.\/)+/, '').replace(/(\/index)?(\.([cm]?[jt]s|json))?$/, '');

/** The library lets a run's names win over its sandbox's. Here that would let a client replace the operator's code. */
function checkNames({ globals, modules = {} }: Run, operator: SandboxOptions): void {
  const problem = 'has a name that this service defines';
  for (const name of Object.keys(operator.globals ?? {})) {
    if (globals && Object.hasOwn(globals, name)) throw invalid(`globals.${name}`, problem);
  }
  const names = Object.keys(modules);
  if (names.length === 0) return;
  const taken = new Set(Object.keys(operator.modules ?? {}).map(moduleStem));
  const isPackage = (name: string): boolean => !!operator.packages?.some((each) => `${name}/`.startsWith(`${each}/`));
  const clash = names.find((name) => taken.has(moduleStem(name)) || isPackage(name));
  if (clash !== undefined) throw invalid(`modules.${clash}`, problem);
}

export class Policy {
  /** With the limits of a client whose key has none of its own. */
  readonly languages: Language[];
  readonly allowsEval: boolean;
  readonly #operator: SandboxOptions;
  readonly #common: Terms;
  readonly #byTenant = new Map<string | undefined, Terms>();

  constructor(config: Config, known: LanguageInfo[]) {
    const names = known.map(({ name }) => name);
    const allowed = config.allowLanguages?.map((name) => languageNamed(name, config.sandbox.languages)) ?? names;
    const unknown = allowed.find((name) => !names.includes(name));
    if (unknown) throw invalid('allowLanguages', `names "${unknown}", but the languages are: ${names.join(', ')}`);
    const termsOf = (own?: TenantOptions): Terms => {
      const limits = { snippet: ceilings(config, 'snippet', own), program: ceilings(config, 'program', own) };
      const { network } = config.sandbox;
      return {
        languages: known
          .filter(({ name }) => allowed.includes(name))
          .map((language) => ({ ...language, limits: limits[language.kind] })),
        network: own?.network ? { ...network, ...own.network } : network,
      };
    };
    this.#common = termsOf();
    for (const [tenant, own] of Object.entries(config.keys)) this.#byTenant.set(tenant, termsOf(own));
    this.languages = this.#common.languages;
    this.allowsEval = config.sandbox.allowEval ?? config.sandbox.preset === 'miniapps';
    this.#operator = config.sandbox;
  }

  /** `request` is parsed JSON, and becomes the run. `tenant` is the API key's, if there is one. */
  admit(request: unknown, tenant: string | undefined): Run {
    const { name, kind, limits } = this.language((request as Partial<Run> | null)?.lang ?? 'javascript', tenant);
    // The schema's copy would drop a key named `__proto__`, so the run is made from the original.
    check(KINDS[kind].request, request);
    const run = request as Run;
    run.lang = name;
    if (kind === 'snippet' || run.notebook) run.runId = randomUUID();

    for (const limit in limits) {
      (run as Partial<Ceilings>)[limit as CeilingName] ??= limits[limit as CeilingName];
      // With no ceiling of its own, `collectLimit` could be used to get past `outputLimit`.
      const ceiling =
        limits[limit as CeilingName] ?? (limit === 'collectLimit' ? limits.outputLimit : Number.POSITIVE_INFINITY);
      if ((run[limit as CeilingName] ?? 0) > ceiling)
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
    run.network = narrowed(this.networkOf(tenant), run.network?.allow, kind);
    const budget = newBudget();
    for (const field of ENCODED) {
      if (run[field] !== undefined) (run[field] as unknown) = decode(run[field], field, budget);
    }
    // After decoding, since a tag can stand for an object with any names.
    checkNames(run, this.#operator);
    return run;
  }

  languagesOf(tenant: string | undefined): Language[] {
    return (this.#byTenant.get(tenant) ?? this.#common).languages;
  }

  networkOf(tenant: string | undefined): NetworkOptions | undefined {
    return (this.#byTenant.get(tenant) ?? this.#common).network;
  }

  language(name: unknown, tenant?: string): Language {
    const named = typeof name === 'string' && languageNamed(name, this.#operator.languages);
    const language = this.languagesOf(tenant).find((each) => each.name === named);
    if (language) return language;
    const names = this.languages.map((each) => each.name).join(', ');
    throw new Refusal('GLOVEBOX_NO_LANGUAGE', `Option "lang" must be one of: ${names}`, 'lang');
  }
}

function narrowed(
  given: NetworkOptions | undefined,
  allow: string[] | undefined,
  kind: Kind,
): NetworkOptions | undefined {
  const wider = allow?.findIndex((entry) => !given?.allow?.includes(entry)) ?? -1;
  if (wider >= 0) throw invalid(`network.allow[${wider}]`, "is not an entry of this service's list");
  if (!given && !allow) return undefined;
  // The gateway cannot add headers to a program's TLS, so the operator's are for snippets alone.
  return { ...given, allow: allow ?? given?.allow, headers: kind === 'snippet' ? given?.headers : undefined };
}
