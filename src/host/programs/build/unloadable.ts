/** Tells a language whose program cannot load its libraries in the jail from a guest that exits with the same code. */
import { GloveboxError } from '../../../protocol/errors.js';
import type { ExecutionReport } from '../execution.js';
import type { JailFactory } from '../jail-factory.js';
import type { Language } from '../language.js';
import { ownTask, type Task } from '../task.js';

/** The dynamic linker exits with 127, as a shell does for a command that it cannot find. */
const NOT_LOADED = 127 << 8;

/** The languages whose program has been seen to load. */
const loadable = new WeakSet<Language>();

export const versionTask = (jail: JailFactory, language: Language): Task =>
  ownTask(jail, language, { argv: [language.binary as string, ...(language.toolchain.versionArgs ?? ['--version'])] });

/** Throws if `report` ended as it did because of the set-up. The guest's words prove nothing, so the program is tried alone. */
export async function refuseUnloadable(
  report: ExecutionReport,
  language: Language,
  jail: JailFactory,
  execute: (task: Task) => Promise<ExecutionReport>,
): Promise<void> {
  if (report.waitStatus !== NOT_LOADED || loadable.has(language)) return;
  const { waitStatus, stderr = '' } = await execute(versionTask(jail, language));
  if (waitStatus !== NOT_LOADED) return void loadable.add(language);
  const { name } = language;
  const message =
    `The language "${name}" cannot be run: ${stderr.trim().split('\n')[0]?.slice(0, 300)}. ` +
    `List the folders that it needs in languages.${name}.mounts.`;
  throw new GloveboxError('GLOVEBOX_NO_LANGUAGE', message, { field: `languages.${name}` });
}
