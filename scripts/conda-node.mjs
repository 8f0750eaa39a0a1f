import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { succeeds, tools } from './shell.mjs';

/** The folder that holds conda-forge's Node of this major version, or undefined if it cannot be had. */
export function condaNode(major) {
  const prefix = join(tools, `node${major}`);
  const bin = join(prefix, 'bin');
  if (existsSync(join(bin, 'node'))) return bin;
  const conda = ['micromamba', 'mamba', 'conda'].find((name) => succeeds(name, ['--version']));
  if (!conda) return undefined;
  console.error(`Getting Node ${major} from conda-forge with ${conda}...`);
  const create = ['create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge'];
  return succeeds(conda, [...create, `nodejs=${major}`]) ? bin : undefined;
}
