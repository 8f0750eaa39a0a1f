import { type ParseArgsOptionsConfig, parseArgs } from 'node:util';

type Flags<Options extends ParseArgsOptionsConfig> = ReturnType<typeof parseArgs<{ options: Options }>>['values'];

/** A command's flags, or undefined once it has printed `help` for `--help`. */
export function parseFlags<const Options extends ParseArgsOptionsConfig>(
  args: string[],
  options: Options,
  help: string,
): Flags<Options> | undefined {
  const { values } = parseArgs({ args, options: { ...options, help: { type: 'boolean', short: 'h' } } });
  if (!('help' in values)) return values as Flags<Options>;
  console.log(help);
  return undefined;
}

export function numberFlag(flag: string, given: string | undefined): number | undefined {
  if (given === undefined) return undefined;
  if (!/^-?\d+(\.\d+)?$/.test(given)) throw new Error(`--${flag} must be a number, not ${JSON.stringify(given)}`);
  return Number(given);
}
