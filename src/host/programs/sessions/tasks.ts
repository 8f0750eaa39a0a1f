/** Turns a session's request into a task. The working folder outlasts the run, so the run's code must not stay there. */
import type { ProgramRequest } from '../../options.js';
import type { JailFactory } from '../jail-factory.js';
import type { Language } from '../language.js';
import { isLive } from '../options.js';
import { type Prepared, runTask, type Task } from '../task.js';
import type { Plan } from './run-link.js';

/** A leading dot keeps it out of `ls` and `*`, and away from a `main.js` or a `main` of the session's own. */
const hidden = (name: string): string => `.${name}`;

function withHiddenProgram({ sources, program, ...rest }: Prepared): Prepared {
  return {
    ...rest,
    sources: { ...sources, names: { ...sources.names, out: hidden(sources.names.out) } },
    program: program.map(([name, data]) => [hidden(name), data]),
  };
}

const stdinOf = ({ stdin }: ProgramRequest): Plan['stdin'] => (isLive(stdin) ? 'pipe' : 'file');

/** A cell's code goes to its interpreter, so the task has only the run's `files`. */
export function cellTask(factory: JailFactory, language: Language, request: ProgramRequest): [Task, Plan] {
  const task = runTask(factory, language, { ...request, code: '', filename: hidden(language.row.file) });
  return [
    { ...task, inputs: task.inputs.slice(1) },
    { isCell: true, stdin: stdinOf(request), temporary: [] },
  ];
}

/** `built` is what the language's compiler made, if it has one. */
export function processTask(
  factory: JailFactory,
  language: Language,
  request: ProgramRequest,
  built?: Prepared,
): [Task, Plan] {
  const prepared = built && withHiddenProgram(built);
  const filename = hidden(request.filename ?? language.row.file);
  const task = runTask(factory, language, { ...request, filename }, prepared);
  const temporary: Plan['temporary'] = [[task.workplace.sourceFolder, prepared?.sources.names.out ?? filename]];
  return [task, { isCell: false, stdin: stdinOf(request), temporary }];
}
