import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { succeeds, tools } from './shell.mjs';

/**
 * The folder of programs of an environment of conda-forge's packages, which is made unless it already holds `program`.
 * Undefined if it cannot be had.
 */
export function condaEnvironment(name, packages, program) {
  const prefix = join(tools, name);
  const bin = join(prefix, 'bin');
  if (existsSync(join(bin, program))) return bin;
  const conda = ['micromamba', 'mamba', 'conda'].find((each) => succeeds(each, ['--version']));
  if (!conda) return undefined;
  console.error(`Getting ${packages.join(', ')} from conda-forge with ${conda}...`);
  const create = ['create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge'];
  return succeeds(conda, [...create, ...packages]) ? bin : undefined;
}
