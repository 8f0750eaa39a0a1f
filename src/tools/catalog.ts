/** A set of tools, as guests get it (host functions) and as a model gets it (text). */
import { setMaxListeners } from 'node:events';
import { currentRun, type RunContext } from '../index.js';
import { isRecord } from '../protocol/checks.js';
import { type Entry, pathOf } from './declarations.js';
import { describeTools, type GuestLanguage, type Listing } from './describe.js';
import { byIdentifier, freeName } from './names.js';
import { plainJson } from './plain-json.js';
import { searchAmong } from './search.js';
import { type Tool, ToolError, type ToolGroup, unavailable } from './tool.js';

/** Characters of declarations, which is about 4,000 tokens. Past it a description holds only names. */
export const DECLARATION_LIMIT = 16_000;

function inputOf([input, second]: unknown[], path: string): unknown {
  try {
    // Other extra arguments are harmless: `inputs.map(tools.find)` passes an index and an array.
    if (isRecord(second)) throw new TypeError('It takes one object, with all of the fields');
    return plainJson(input ?? {});
  } catch (error) {
    throw new ToolError('TOOL_INVALID_INPUT', `Invalid input for tools.${path}: ${(error as Error).message}`);
  }
}

function hostFunction(entry: Entry): (...untrustedArgs: unknown[]) => Promise<unknown> {
  return async (...untrustedArgs) => {
    const { signal } = currentRun() as RunContext;
    // Each call in flight listens to the run's one signal, and past ten Node would warn of a leak.
    setMaxListeners(Number.POSITIVE_INFINITY, signal);
    return entry.tool.call(inputOf(untrustedArgs, pathOf(entry)), signal);
  };
}

const entriesOf = (tools: Tool[], group?: string): Entry[] =>
  [...byIdentifier(tools)].map(([name, tool]) => ({ group, name, tool }));

const functionsOf = (entries: Entry[]): Record<string, unknown> =>
  Object.fromEntries(entries.map((entry) => [entry.name, hostFunction(entry)]));

const placeholders = (group: ToolGroup): Tool[] =>
  [...new Set(group.expected)].map((name) => ({
    name,
    description: undefined,
    inputSchema: {},
    outputSchema: undefined,
    call: () => Promise.reject(unavailable(group.name)),
  }));

export class ToolCatalog {
  readonly #limit: number;
  readonly #listeners = new Set<() => void>();
  #listing: Listing = { entries: [], unavailable: [], searchName: 'search' };
  #functions: object = {};

  constructor(declarationLimit = DECLARATION_LIMIT) {
    this.#limit = declarationLimit;
  }

  /** The value of the guest's global `tools`. It is a new object after each change. */
  get functions(): object {
    return this.#functions;
  }

  /** Offers these as `tools.TOOL`, in place of all that was offered. */
  setTools(tools: Tool[]): void {
    const entries = entriesOf(tools);
    this.#publish(entries, functionsOf(entries), []);
  }

  /** Offers these as `tools.GROUP.TOOL`, in place of all that was offered. */
  setGroups(groups: ToolGroup[]): void {
    const named = [...byIdentifier(groups)].map(([name, group]) => ({
      name,
      isKnown: group.tools !== undefined,
      entries: entriesOf(group.tools ?? placeholders(group), name),
    }));
    this.#publish(
      named.flatMap(({ isKnown, entries }) => (isKnown ? entries : [])),
      Object.fromEntries(named.map(({ name, entries }) => [name, functionsOf(entries)])),
      named.filter(({ isKnown }) => !isKnown).map(({ name }) => name),
    );
  }

  /** A paragraph for the description of a tool that runs code in these languages. */
  describe(languages: GuestLanguage[]): string {
    return describeTools(this.#listing, languages, this.#limit);
  }

  /** Returns the function that stops listening. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #publish(entries: Entry[], members: Record<string, unknown>, unknownGroups: string[]): void {
    const searchName = freeName('search', new Set(Object.keys(members)));
    this.#listing = { entries, unavailable: unknownGroups, searchName };
    this.#functions = { ...members, [searchName]: searchAmong(entries) };
    for (const listener of this.#listeners) listener();
  }
}
