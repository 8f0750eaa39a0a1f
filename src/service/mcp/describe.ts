/** Tells the model what the tool can do under this config. */
import type { ToolAnnotations } from '@modelcontextprotocol/server';
import type { SandboxOptions } from '../../index.js';
import type { Language } from '../policy.js';
import type { Runner } from '../runner.js';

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

function describeKind(languages: Language[], how: string): string[] {
  const [first] = languages;
  if (!first) return [];
  const { timeout, cpuTimeout, memoryLimit, outputLimit } = first.limits;
  const names = languages.map(({ name }) => name).join(', ');
  const cpu = cpuTimeout < timeout ? ` (${cpuTimeout} ms of CPU)` : '';
  return [
    `${names}: ${how} Limits: ${timeout} ms${cpu}, ${memoryLimit} MiB of memory, ${outputLimit} bytes of output.`,
  ];
}

export function describeTool({ config, policy }: Runner, languages: Language[]): string {
  const { globals = {}, modules = {}, packages = [], tor } = config.sandbox;
  const snippets = languages.filter(({ kind }) => kind === 'snippet');
  const programs = languages.filter(({ kind }) => kind === 'program');
  const hosts = hostsOf(config.sandbox);
  const given = describeGlobals(globals, '', new Set());
  const requirable = ['crypto', 'buffer', 'handlebars', 'jsonwebtoken', ...packages, ...Object.keys(modules)].join(
    ', ',
  );
  return [
    'Runs code in a sandbox and returns its output. Every call starts afresh: no variable or file is kept.',
    ...describeKind(
      snippets,
      'run in an isolate, with no files and no process object. The result is the last expression or a top-level ' +
        `return; top-level await and console.log work, and \`params\` holds the input. Modules: ${requirable}.` +
        (policy.allowsEval ? '' : ' eval is not allowed.'),
    ),
    ...(snippets.length > 0 && given.length > 0 ? [`Globals in JavaScript and TypeScript:\n${given.join('\n')}`] : []),
    ...describeKind(
      programs,
      'run as programs in a Linux jail. Print what you want to see. PNG, JPEG, GIF and WebP files saved in the ' +
        'working folder or below it are returned as images.',
    ),
    hosts.length > 0
      ? `The network reaches only: ${hosts.join(', ')}${tor ? ', through Tor' : ''}.`
      : 'There is no network.',
    ...(config.instructions ? [config.instructions] : []),
  ].join('\n\n');
}

/** A client that is told nothing must assume that a tool is destructive and reaches the whole world. */
export function annotateTool({ config: { sandbox } }: Runner): ToolAnnotations {
  // Any global may hold a host function, and nothing here knows what that does.
  const reachesOut = hostsOf(sandbox).length > 0 || Object.keys(sandbox.globals ?? {}).length > 0;
  return { openWorldHint: reachesOut, readOnlyHint: !reachesOut && !sandbox.fs?.rwBind?.length };
}
