/** Checks the options of a session and of its runs, and copies their inputs at the call. */
import { record } from '../../../protocol/checks.js';
import { invalidOption } from '../../../protocol/errors.js';
import type { CellOptions, ProgramSessionOptions, ProgramSessionRun } from '../../../protocol/session-types.js';
import type { ProgramRun } from '../../../protocol/types.js';
import {
  isSnippet,
  type ProgramRequest,
  programRequest,
  type Settings,
  withDefaults,
  withLanguage,
} from '../../options.js';
import { copyInputs, RunScope } from '../../run-scope.js';
import { HostFunctions } from '../../snippets/host-functions.js';
import { copyOption } from '../../snippets/inputs.js';
import { Cell } from './cell.js';
import { Kind, packetsOf } from './packets.js';

export interface SessionRun {
  request: ProgramRequest;
  scope: RunScope;
  /** Undefined for a new process. */
  cell: Cell | undefined;
}

/** What a jail is built with, so no later run can change it. */
const FIXED: [name: string, read: (request: ProgramRequest) => unknown][] = [
  ['tenant', (request) => request.tenant],
  ['cwd', (request) => request.cwd],
  ['memoryLimit', (request) => request.memoryLimit],
  ['stackLimit', (request) => request.stackLimit],
  ['processLimit', (request) => request.processLimit],
  ['diskLimit', (request) => request.diskLimit],
];

export const isPython = ({ languages }: Settings, lang: string): boolean =>
  lang === 'python3' || languages?.[lang]?.warm === 'python';

/** Parts a cell's own options from those of any program. */
function split<Options extends CellOptions>(options: Options) {
  const { params, globals, ...rest } = withDefaults({}, options);
  if (globals !== undefined) record(globals, 'globals');
  return { names: { params, globals }, rest };
}

function packetsOfNames({ params, globals }: CellOptions, functions: HostFunctions, areLasting: boolean): Buffer[] {
  const packets = (kind: Kind, ...option: Parameters<typeof copyOption>): Buffer[] =>
    option[0] === undefined ? [] : packetsOf(kind, +areLasting, copyOption(...option));
  return [
    ...packets(Kind.Params, params, 'params'),
    ...packets(Kind.Globals, globals && { ...globals }, 'globals', (...fn) => functions.add(...fn)),
  ];
}

/** The checked options of a session. */
export class SessionTerms {
  /** As a run with no code. */
  readonly opening: ProgramRequest;
  /** The language whose runs are cells. */
  readonly python: string;
  /** The packets of its `params` and `globals`. */
  readonly names: Buffer[];
  readonly hasNetwork: boolean;
  readonly #functions = new HostFunctions();
  readonly #defaults: Settings;

  constructor(settings: Settings, options: ProgramSessionOptions) {
    const { rest } = split(options);
    this.opening = programRequest(settings, { ...rest, code: '' });
    this.python = isPython(settings, options.lang) ? options.lang : 'python3';
    this.names = packetsOfNames(withDefaults(settings, options), this.#functions, true);
    this.hasNetwork = !!(this.opening.network || settings.tor);
    // The files are written once. Writing them for each run would undo what the runs did to them.
    this.#defaults = { ...withDefaults(settings, copyInputs(rest)), files: undefined };
  }

  /** Call it in the caller's async context. The run's scope must then be ended. */
  run(given: ProgramSessionRun, isLone = false): SessionRun {
    const { names, rest } = split(withLanguage(this.#defaults, given));
    const options: ProgramRun = { ...rest, lang: rest.lang ?? this.opening.lang };
    if (isSnippet(options))
      throw invalidOption('lang', 'must be a program\'s language in this session, such as "node"');
    const request = programRequest(this.#defaults, options);
    for (const [name, read] of FIXED) {
      if (read(request) !== read(this.opening)) throw invalidOption(name, 'is fixed when the session is opened');
    }
    if (request.network && !this.hasNetwork) throw invalidOption('network', 'needs a session that was opened with one');
    if (request.lang !== this.python) {
      const misplaced = Object.entries(names).find(([, value]) => value !== undefined);
      if (misplaced) throw invalidOption(misplaced[0], `is for cells, and in this session those are "${this.python}"`);
      return { request, scope: new RunScope(request.signal), cell: undefined };
    }
    const functions = new HostFunctions(this.#functions);
    const inputs = {
      request,
      env: copyInputs(given.env ?? {}),
      functions,
      isLone,
      names: packetsOfNames(names, functions, false),
    };
    const scope = new RunScope(request.signal);
    return { request, scope, cell: new Cell(inputs, scope) };
  }
}
