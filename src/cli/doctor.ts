/** `glovebox doctor` */

import { type Probe, Sandbox, type SandboxOptions } from '../index.js';
import { parseFlags } from './flags.js';
import { inert } from './terminal.js';

const HELP = `Usage: glovebox doctor [options]

Shows the engine, the jail and the languages that work here, and the fix for each lack. Then it runs
guests that try to break each control.

  --engine NAME   auto, v8 or quickjs
  --backend NAME  auto, bwrap or firejail
  --json          print the findings as JSON

It exits with 0 if every control holds, even where something is lacking, and with 1 if one does not.`;

const FLAGS = {
  engine: { type: 'string' },
  backend: { type: 'string' },
  json: { type: 'boolean' },
} as const;

function describe({ engine, backend, binPath, layers, languages, lacks }: Probe): string[] {
  const available = languages.filter((language) => language.available);
  return [
    `Node       ${process.versions.node} on ${process.platform} ${process.arch}`,
    `Engine     ${engine}`,
    `Snippets   ${layers.snippets.join(', ')}`,
    `Jail       ${backend ? `${backend} (${binPath})` : 'none, so programs are refused'}`,
    ...(backend ? [`Programs   ${layers.programs.join(', ')}`] : []),
    `Languages  ${available.map(({ name, kind, version }) => (kind === 'program' && version ? `${name} ${version}` : name)).join(', ')}`,
    ...lacks.flatMap(({ what, fix }) => ['', `Lacking    ${what}`, `Fix        ${fix}`]),
  ];
}

export default async function doctor(args: string[]): Promise<number> {
  const flags = parseFlags(args, FLAGS, HELP);
  if (!flags) return 0;
  const sandbox = new Sandbox({ engine: flags.engine, backend: flags.backend } as SandboxOptions);
  try {
    const probe = await sandbox.probe();
    if (!flags.json) console.log(inert(describe(probe).join('\n')), '\n');
    const { held = [], failure }: { held?: string[]; failure?: string } = await sandbox.verify().then(
      (names) => ({ held: names }),
      (error: Error) => ({ failure: error.message }),
    );
    if (flags.json) console.log(JSON.stringify({ ...probe, held, failure }, null, 2));
    else console.log(failure ? `FAILED     ${inert(failure)}` : held.map((name) => `ok         ${name}`).join('\n'));
    return failure ? 1 : 0;
  } finally {
    await sandbox.close();
  }
}
