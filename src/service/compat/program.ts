/** The one path from another service's request to a run. Piston's, Judge0's and SandboxFusion's APIs all take it. */
import { extname, posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProgramRun } from '../../index.js';
import type { Language, Policy, Run } from '../policy.js';
import { BUSY } from '../refusal.js';

/** The least that the library takes for each limit. */
const LEAST = { timeout: 1, cpuTimeout: 1, memoryLimit: 8, outputLimit: 0, processLimit: 1, stackLimit: 1 };

export interface ForeignProgram
  extends Pick<ProgramRun, 'code' | 'stdin' | 'args' | 'compileArgs' | 'collect' | 'env'> {
  /** Our name for the language, or `typescript` for that language under Node. */
  lang: string;
  filename?: string | undefined;
  /** A later file replaces an earlier one of the same name. */
  files: [name: string, data: Uint8Array][];
  /** What the client asks for. A limit that is missing, negative or above the operator's becomes the operator's. */
  limits: { [Name in keyof typeof LEAST]?: number | null | undefined };
  /** False keeps the program from the network that the operator allows. */
  network?: boolean;
}

/** The row that runs a language on this machine, if there is one that clients may use. */
export function rowOf(policy: Policy, lang: string, tenant?: string): Language | undefined {
  // Node runs TypeScript itself from version 22.18.
  const name = lang === 'typescript' && process.features.typescript ? 'node' : lang;
  return policy.languagesOf(tenant).find((row) => row.name === name && row.kind === 'program' && row.available);
}

export const versionOf = ({ version }: Language): string => /\d+\.\d+\.\d+/.exec(version ?? '')?.[0] ?? '0.0.0';

/** These services join a name to a folder, so `./a.txt` and `/a.txt` are `a.txt`. The library refuses one that leads out. */
export const relativePath = (name: string): string => posix.join('.', name);

/** `rowOf` must know the language. */
export function admitForeign(policy: Policy, program: ForeignProgram, tenant: string | undefined): Run {
  const { lang, filename, files, limits, network, stdin, ...rest } = program;
  const row = rowOf(policy, lang, tenant) as Language;
  const request: Record<string, unknown> = { ...rest, lang: row.name };
  for (const [name, asked] of Object.entries(limits) as [keyof typeof LEAST, number | null | undefined][]) {
    const ceiling = row.limits[name] ?? row.limits.memoryLimit;
    if (typeof asked === 'number' && asked >= 0)
      request[name] = Math.min(Math.max(Math.ceil(asked), LEAST[name]), ceiling);
  }
  if (network === false && policy.networkOf(tenant)) request.network = { allow: [] };
  const run = policy.admit(request, tenant);

  // The bytes are added afterwards, to spare them a trip through base64.
  const byName = new Map(files.map(([name, data]) => [relativePath(name), data]));
  const usual = lang === 'typescript' ? 'main.ts' : (row.file ?? '');
  const own = filename ? relativePath(filename) : byName.has(usual) ? `script${extname(usual)}` : usual;
  byName.delete(own);
  return Object.assign(run, {
    filename: own === row.file ? undefined : own || undefined,
    files: Object.fromEntries(byName),
    stdin,
  });
}

const UNFINISHED_CHARACTER = /(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})$/;

/** Of bytes as Latin-1: those at the end that start a character of UTF-8 and do not finish it. */
export const unfinishedEnd = (bytes: string): string => UNFINISHED_CHARACTER.exec(bytes.slice(-3))?.[0] ?? '';

/**
 * Makes the run gather both of its streams in the order of their arrival. Returns the function that gives the text.
 * Bytes arrive in pieces that can end inside a character, and the other stream must not come between its halves.
 */
export function gatherOutput(run: Run): () => string {
  const isBytes = run.outputEncoding === 'latin1';
  const held = { stdout: '', stderr: '' };
  let output = '';
  const listenerOf = (stream: keyof typeof held) => (piece: string) => {
    const text = held[stream] + piece;
    held[stream] = isBytes ? unfinishedEnd(text) : '';
    output += text.slice(0, text.length - held[stream].length);
  };
  run.onStdout = listenerOf('stdout');
  run.onStderr = listenerOf('stderr');
  return () => output + held.stdout + held.stderr;
}

/** Repeats an attempt for as long as the queue is full. One whose run has been aborted never finds it full. */
export async function retryWhileBusy<Result>(attempt: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (error !== BUSY) throw error;
    }
    // At random, so that those who were turned away together do not come back together.
    await sleep(20 + 80 * Math.random());
  }
}
