/** Fills in the placeholders of a row's command. */
import type { ProgramRequest } from '../../options.js';
import type { Language } from '../language.js';
import type { Names } from './sources.js';

type Options = Pick<ProgramRequest, 'memoryLimit' | 'stackLimit' | 'compileArgs'>;

/** `folder` holds the sources. */
export function expand(
  { row, binary, programs }: Language,
  command: string[],
  folder: string,
  names: Names,
  { memoryLimit, stackLimit = memoryLimit, compileArgs = [] }: Options,
): string[] {
  const values = new Map([
    ['{binary}', binary as string],
    ['{file}', `${folder}/${names.file}`],
    ['{out}', `${folder}/${names.out}`],
    ['{mainClass}', names.mainClass],
    ['{memoryLimit}', `${Math.floor(memoryLimit)}`],
    ['{stackLimit}', `${Math.floor(stackLimit)}`],
  ]);
  const words = command === row.compile && !command.includes('{compileArgs}') ? [...command, '{compileArgs}'] : command;
  return words.flatMap((word, index) => {
    if (word === '{sources}') return names.linked.map((name) => `${folder}/${name}`);
    if (word === '{compileArgs}') return compileArgs;
    const program = index === 0 ? programs.get(word) : undefined;
    return program ?? word.replace(/\{\w+\}/g, (placeholder) => values.get(placeholder) ?? placeholder);
  });
}
