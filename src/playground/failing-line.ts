import type { Result } from './client.js';

/** The name that the playground gives a snippet. */
export const FILENAME = 'playground';

/** How each language names a line of the program's own file, which is `main` with some extension. */
const PLACES = [
  /\bmain\.\w+:(\d+):\d+: (?:fatal )?error/, // gcc
  /^.*File "[^"\n]*\bmain\.py", line (\d+)/s, // Python, whose innermost frame comes last
  /\bmain\.\w+(?::|: line |: )(\d+)/, // Node, bash and dash
];

/** The line that the author should look at, if the failure names one. */
export function failingLine({ status, exception, compile, stderr = '' }: Result): number | undefined {
  if (status !== 'error') return undefined;
  const text = compile?.success === false ? compile.stderr.slice(0, 8000) : stderr.slice(-8000);
  const match = exception
    ? new RegExp(`${FILENAME}:(\\d+)`).exec(exception.stack)
    : PLACES.map((place) => place.exec(text)).find(Boolean);
  return match ? Number(match[1]) : undefined;
}
