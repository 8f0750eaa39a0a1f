/** Tells the model what `run_code` can do under this config. */
import type { ToolAnnotations } from '@modelcontextprotocol/server';
import type { SandboxOptions } from '../../index.js';
import { MAX_PART_CHARS } from '../../tools/clip.js';
import type { Language } from '../policy.js';
import type { Runner } from '../runner.js';
import { isPython } from './language.js';
import type { Offer } from './offer.js';

/** Those that a model is likely to want. An error names the way out for any other. */
const BUILT_IN_MODULES = 'assert buffer crypto events path stream url util zlib handlebars jsonwebtoken'.split(' ');

/** A virtualenv with up to this many was chosen package by package. A system's Python has a hundred that nobody chose. */
const MAX_PACKAGES = 40;

/** Of a longer list, the model is told only of these and of the preloaded ones. */
const WELL_KNOWN_PACKAGES = new Set(
  `altair beautifulsoup4 cryptography duckdb geopandas httpx jinja2 lightgbm lxml matplotlib networkx nltk numba numpy
  opencv-python opencv-python-headless openpyxl pandas pdfplumber pillow plotly polars pyarrow pydantic pymupdf pypdf
  pytest python-dateutil python-docx python-pptx pyyaml reportlab requests scikit-image scikit-learn scipy seaborn
  shapely spacy sqlalchemy statsmodels sympy tensorflow torch transformers xarray xgboost xlrd xlsxwriter`.split(/\s+/),
);

/** One line for each host function and each other global. No value or source is shown. */
function describeGlobals(globals: object, path: string, seen: Set<object>): string[] {
  return Object.entries(globals).flatMap(([key, value]) => {
    const name = path + key;
    if (typeof value === 'function') {
      const { description } = value as { description?: unknown };
      return [`- await ${name}(...)${typeof description === 'string' ? `: ${description}` : ''}`];
    }
    const mayHoldFunctions =
      typeof value === 'object' && value !== null && !ArrayBuffer.isView(value) && !seen.has(value);
    const inner = mayHoldFunctions ? describeGlobals(value, `${name}.`, seen.add(value)) : [];
    return inner.length > 0 || path ? inner : [`- ${name} (data)`];
  });
}

const hostsOf = ({ network, tor }: SandboxOptions): string[] => network?.allow ?? (tor ? ['*'] : []);

const paragraph = (...sentences: (string | false | undefined)[]): string => sentences.filter(Boolean).join(' ');

const namesOf = (languages: Language[]): string => languages.map(({ name }) => name).join(', ');

function describeLimits({ limits }: Language): string {
  const { timeout, cpuTimeout, memoryLimit, diskLimit, hostCallLimit } = limits;
  const cpu = cpuTimeout < timeout ? ` (${cpuTimeout} ms of CPU)` : '';
  const disk = diskLimit ? `, ${diskLimit} MiB of files` : '';
  const calls = hostCallLimit === undefined ? '' : `, ${hostCallLimit} calls of given functions`;
  return `${timeout} ms${cpu}, ${memoryLimit} MiB of memory${disk}${calls}`;
}

function describeState({ config }: Runner, { languages, jailLanguage, maxSessions }: Offer): string {
  if (maxSessions === 0) return 'Every call starts afresh: no variable or file is kept.';
  const keeping = languages.filter((each) => each.kind === 'snippet' || (isPython(each) && each.name === jailLanguage));
  const kept = [
    keeping.length > 0 && `variables (in ${namesOf(keeping)})`,
    jailLanguage && 'files, which all languages share with write_file and read_file',
  ];
  return paragraph(
    `With no \`session\`, a call starts afresh. Calls with the same \`session\` keep their ${kept.filter(Boolean).join(' and ')}.`,
    new Set(keeping.map(({ kind }) => kind)).size > 1 && 'Python and JavaScript do not share variables.',
    `A session ends after ${config.sessions.idleSeconds} s unused, and ${maxSessions} may be open.`,
  );
}

function describeSnippets({ config, policy }: Runner, offer: Offer, snippets: Language[]): string {
  const { modules = {}, packages = [] } = config.sandbox;
  const hasFs = offer.hasSnippetFs && offer.maxSessions > 0;
  return paragraph(
    `${namesOf(snippets)}: an isolate with web globals and no \`process\`.`,
    'The result is the last expression or a top-level return; top-level await and console.log work.',
    `Modules: ${[...packages, ...Object.keys(modules), ...BUILT_IN_MODULES].join(', ')}.`,
    hasFs ? 'In a session, `fs` reads and writes whole files.' : 'It has no files.',
    !policy.allowsEval && 'No eval.',
  );
}

function describePython(python: Language, preload: string[] = []): string {
  const all = Object.entries(python.packages ?? {});
  const isWanted = (name: string): boolean =>
    WELL_KNOWN_PACKAGES.has(name.toLowerCase()) || preload.some((module) => module.split('.')[0] === name);
  const shown = all.length > MAX_PACKAGES ? all.filter(([name]) => isWanted(name)) : all;
  const names = shown.map(([name, version]) => `${name} ${version.split('.', 2).join('.')}`);
  if (shown.length < all.length) names.push(`${all.length - shown.length} more (see importlib.metadata)`);
  return paragraph(
    `${python.name}${python.version ? ` (${python.version})` : ''}: a notebook cell, whose last expression and figures are shown.`,
    `Packages: ${names.join(', ') || 'the standard library only'}.`,
  );
}

/** Only the paths that a guest sees. */
function describeFolders({ fs }: SandboxOptions, cwd: string): string {
  const mounts = [
    ...(fs?.roBind ?? []).map(({ guest }) => `${guest} (read-only)`),
    ...(fs?.rwBind ?? []).map(({ guest }) => `${guest} (writable, and outlasts the session)`),
  ];
  return paragraph(
    `The working folder is ${cwd}. PNG, JPEG, GIF and WebP files saved there are returned as images.`,
    mounts.length > 0 && `Mounts, for all but JavaScript and TypeScript: ${mounts.join(', ')}.`,
  );
}

function describeAllLimits(snippet: Language | undefined, program: Language | undefined): string {
  const kinds = [
    snippet && `${describeLimits(snippet)} in an isolate`,
    program && `${describeLimits(program)}${snippet ? ' in the other languages' : ''}`,
  ];
  return paragraph(
    `Limits of a call: ${kinds.filter(Boolean).join('; ')}.`,
    `Output past ${MAX_PART_CHARS} characters is cut in the middle.`,
  );
}

/** Some clients cut a long description, so what every call needs comes first. */
export function describeTool(runner: Runner, offer: Offer): string {
  const { sandbox, instructions } = runner.config;
  const snippets = offer.languages.filter(({ kind }) => kind === 'snippet');
  const programs = offer.languages.filter(({ kind }) => kind === 'program');
  const pythons = programs.filter(isPython);
  const others = programs.filter((each) => !isPython(each));
  const hosts = hostsOf(sandbox);
  const given = describeGlobals(sandbox.globals ?? {}, '', new Set());
  const callers = [...snippets, ...pythons];
  const toolLanguages = [...new Set(callers.map((each) => (isPython(each) ? 'python' : 'javascript')))];
  return [
    paragraph('Runs code in a sandbox and returns its output.', describeState(runner, offer)),
    snippets.length > 0 && describeSnippets(runner, offer, snippets),
    ...pythons.map((python) => describePython(python, sandbox.languages?.[python.name]?.preload)),
    others.length > 0 && `${namesOf(others)}: whole programs on Linux. Print what you want to see.`,
    programs.length > 0 && describeFolders(sandbox, offer.cwd),
    describeAllLimits(snippets[0], programs[0]),
    hosts.length > 0
      ? `The network reaches only: ${hosts.join(', ')}${sandbox.tor ? ', through Tor' : ''}.`
      : 'There is no network, so nothing can be installed.',
    instructions,
    callers.length > 0 && given.length > 0 && `Globals in ${namesOf(callers)}:\n${given.join('\n')}`,
    callers.length > 0 && runner.tools?.describe(toolLanguages),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** A client that is told nothing must assume that a tool is destructive and reaches the whole world. */
export function annotateTool({ config: { sandbox }, tools }: Runner): ToolAnnotations {
  // Any global may hold a host function, and nothing here knows what that does.
  const reachesOut = !!tools || hostsOf(sandbox).length > 0 || Object.keys(sandbox.globals ?? {}).length > 0;
  return { openWorldHint: reachesOut, readOnlyHint: !reachesOut && !sandbox.fs?.rwBind?.length };
}
