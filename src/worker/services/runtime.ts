/**
 * The services that the guest runtime itself uses. `sleep` and `pause` block the guest, so isolates/slot.ts answers
 * those.
 */
import { endGrants } from '../compile/allowance.js';
import { moduleCode } from '../compile/modules.js';
import { packageFileCode } from '../compile/packages.js';
import { readGuestFile } from '../engine.js';
import { endsInFunction, prepareAgain } from '../prepare.js';
import type { Run } from '../run.js';
import type { CodeService, Service } from './service.js';

const libraries = new Map<string, string>();

export function library(_run: Run, name: string): string {
  if (!/^[a-z][a-z0-9-]*$/.test(name)) throw new Error('No such library');
  const code = libraries.get(name) ?? readGuestFile(`lib/${name}.js`);
  libraries.set(name, code);
  return code;
}

export const longCode = (run: Run): string | undefined => run.compiled?.code;

export const RUNTIME_SERVICES: Record<string, Service> = {
  /** Its answer tells the guest that the worker has taken all earlier posts. */
  'catch-up': () => {},
  'ends-in-function': endsInFunction,
  loaded: endGrants,
  'long-code': longCode,
  'prepare-again': prepareAgain,
};

export const RUNTIME_CODE_SERVICES: Record<string, CodeService> = {
  library,
  module: moduleCode,
  package: packageFileCode,
};
