/** Gets a session its jail, and decides how its Python starts: as a fork of a launcher that has loaded it, or anew. */
import { noJail, refused } from '../../../jail/advice.js';
import { LAUNCHER_IN_JAIL, workplaceIn } from '../../../jail/view.js';
import { startsAlike } from '../../../jail/warm.js';
import { invalidOption } from '../../../protocol/errors.js';
import { MIB } from '../../../protocol/limits.js';
import { proxyEnvironment } from '../../gateway/program-setup.js';
import { BRIDGE_PORT, type JailFactory, type JailLease, type JailSpec } from '../jail-factory.js';
import { stackBytesOf } from '../job.js';
import type { Language } from '../language.js';
import { LauncherError } from '../launcher.js';
import { environmentOf } from '../task.js';
import { WARM_PYTHON_STACK_MIB } from '../warm-start.js';
import type { SessionTerms } from './requests.js';

/** What a session's supervisor is told first. session.py reads it. */
export interface JailSettings {
  /** The command that starts the interpreter, or null to fork it. */
  argv: string[] | null;
  env: Record<string, string>;
  cwd: string;
  memoryBytes: number;
  stackBytes: number;
}

const commandOf = ({ binary }: Language, script: string): string[] => [
  binary as string,
  '-u',
  `${LAUNCHER_IN_JAIL}/${script}`,
];

export class SessionLaunchers {
  /** Languages whose Python could not be a launcher, as when it has no ctypes. */
  readonly #cold = new Set<string>();

  /** Rejects if no jail can be built. */
  async lease(factory: JailFactory, terms: SessionTerms, retries = 2): Promise<[JailLease, JailSettings]> {
    const { opening: request, hasNetwork } = terms;
    const language = factory.languages.get(terms.python) as Language;
    const networkEnv = hasNetwork ? proxyEnvironment(BRIDGE_PORT) : {};
    const env = environmentOf({ language, request }, networkEnv);
    const stackBytes = stackBytesOf(request);
    const mayFork = startsAlike({ ...language.env, ...networkEnv }, env) && stackBytes <= WARM_PYTHON_STACK_MIB * MIB;
    const workplace = workplaceIn(factory.view, request.cwd);
    const lease = await factory.take({
      workplace,
      tasks: request.processLimit,
      diskBytes: request.diskLimit * MIB,
      hasBridge: hasNetwork,
      stdin: 'file',
      isSession: true,
      warm: mayFork ? await this.#warm(factory, language) : undefined,
    });
    const failure = await lease.jail.ready;
    if (failure) {
      lease.end();
      // Its launcher may just have died, and another can take over.
      if (retries > 0) return this.lease(factory, terms, retries - 1);
      throw noJail([refused(factory.backend.name, failure.message)]);
    }
    const argv = lease.isWarm ? null : commandOf(language, 'notebook_main.py');
    return [lease, { argv, env, cwd: workplace.cwd, stackBytes, memoryBytes: request.memoryLimit * MIB }];
  }

  /** Sessions have a launcher of their own, so that the forks of other runs do not carry the code that runs cells. */
  async #warm(factory: JailFactory, language: Language): Promise<JailSpec['warm']> {
    const { name, row, env, binary } = language;
    if (!binary || row.warm !== 'python' || factory.backend.name !== 'bwrap' || this.#cold.has(name)) return undefined;
    const launcher = `sessions of ${name}`;
    try {
      const { canHandOver } = await factory.warmPython(launcher, {
        argv: commandOf(language, 'session_launcher.py'),
        isLauncherScript: true,
        env,
        preload: row.preload ?? [],
        stackBytes: stackBytesOf({ memoryLimit: WARM_PYTHON_STACK_MIB }),
      });
      if (canHandOver) return { python: launcher };
    } catch (error) {
      if (!(error instanceof LauncherError)) throw error;
      if (error.step === 'preload' && row.preload?.length) {
        throw invalidOption(`languages.${name}.preload`, `could not be loaded: ${error.message}`);
      }
      if (error.step === 'spawn') return undefined;
    }
    this.#cold.add(name);
    factory.closeLauncher(launcher);
    return undefined;
  }
}
