/** Finds the packages that a Python can import in the jail, for `probe()`. */
import type { ExecutionReport } from '../execution.js';
import type { JailFactory } from '../jail-factory.js';
import type { Language } from '../language.js';
import { ownTask, type Task } from '../task.js';

/** Where two folders have a package, the first on the path is the one that is imported. */
const LIST = `
import importlib.metadata
for each in reversed(list(importlib.metadata.distributions())):
    about = each.metadata
    print(about.get("Name"), about.get("Version"))
`;

/** Name → version, sorted by name. */
export async function packagesOf(
  factory: JailFactory,
  language: Language,
  execute: (task: Task) => Promise<ExecutionReport>,
): Promise<Record<string, string>> {
  const { stdout = '' } = await execute(ownTask(factory, language, { argv: [language.binary as string, '-c', LIST] }));
  const rows = [...stdout.matchAll(/^(?!None )(\S+) (\S+)$/gm)].map(([, name = '', version]) => [name, version]);
  return Object.fromEntries(rows.sort(([a = ''], [b = '']) => a.localeCompare(b, 'en')));
}
