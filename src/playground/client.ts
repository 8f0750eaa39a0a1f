/** The playground's calls to the service: the same API that any client uses. */
import { createParser } from 'eventsource-parser';

export interface Language {
  name: string;
  kind: 'snippet' | 'program';
  available: boolean;
  /** The name of a program's source. */
  file?: string;
  /** Only a Python has these. */
  packages?: object;
  limits: { timeout: number; memoryLimit: number; outputLimit: number; diskLimit?: number; collectLimit?: number };
}

/** Bytes in the service's JSON. `value` is base64. */
export interface Bytes {
  $glovebox: 'bytes';
  value: string;
}

/** One thing that a cell shows, in each of its forms, by MIME type. */
export type Display = Record<string, string | Bytes>;

/** The fields of a result that the page shows. */
export interface Result {
  status: string;
  error: string;
  durationMs: number;
  memoryBytes: number;
  value?: unknown;
  exception?: { message: string; stack: string; code?: unknown };
  exitCode?: number | null;
  stderr?: string;
  compile?: { stderr: string; success: boolean };
  files?: Record<string, Bytes>;
  filesLeftOut?: string[];
  displays?: Display[];
  stateLost?: boolean;
}

/** `kind` is a log level, `stdout` or `stderr`. */
export type OnOutput = (kind: string, text: string) => void;

/** The service has answered, and has not done what was asked. */
export class Refused extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** No whole answer came from the service, so nobody knows how much it did. */
export class Outage extends Error {}

export const needsKey = (error: unknown): boolean => error instanceof Refused && error.code === 'GLOVEBOX_UNAUTHORIZED';

const BAD_KEY = 'That key is not valid';
/** What a key is made of. `fetch` throws on some other characters, just as it does when the network is down. */
const KEY = /^[!-~]*$/;

/** The service's refusals are JSON with a code. Any other answer is from something in front of it. */
async function failureOf(response: Response): Promise<Error> {
  const body = await response.json().catch(() => undefined);
  if (String(body?.code).startsWith('GLOVEBOX_')) return new Refused(body.code, body.message);
  const message = `A proxy answered ${`${response.status} ${response.statusText}`.trim()} in place of the service`;
  return response.status >= 400 && response.status < 500 ? new Refused('PROXY', message) : new Outage(message);
}

function brokenOff(cause?: unknown): never {
  if (cause instanceof Refused) throw cause;
  throw new Outage('The connection to the service broke before the answer was complete', { cause });
}

export class Client {
  /** Kept in memory only. */
  key = '';

  async json<Value>(path: string, init: RequestInit): Promise<Value> {
    return (await this.send(path, init, 'application/json')).json().catch(brokenOff);
  }

  async blob(path: string): Promise<Blob> {
    return (await this.send(path, {}, 'application/octet-stream')).blob().catch(brokenOff);
  }

  async run(path: string, request: object, signal: AbortSignal | null, onOutput: OnOutput): Promise<Result> {
    const init = { method: 'POST', body: JSON.stringify(request), signal };
    const response = await this.send(path, init, 'text/event-stream');
    let result: Result | undefined;
    const parser = createParser({
      onEvent({ event = '', data }) {
        const parsed = JSON.parse(data);
        if (event === 'result') result = parsed;
        else if (event === 'error') throw new Refused(parsed.code, parsed.message);
        else if (event === 'log') onOutput(parsed.level, `${parsed.text}\n`);
        else onOutput(event, parsed.text);
      },
    });
    const text = response.body?.pipeThrough(new TextDecoderStream());
    await text?.pipeTo(new WritableStream({ write: (chunk) => parser.feed(chunk) })).catch(brokenOff);
    return result ?? brokenOff();
  }

  /** `accept` is the type that the answer must have: a proxy's sign-in page comes with status 200. */
  async send(path: string, init: RequestInit, accept = ''): Promise<Response> {
    if (!KEY.test(this.key)) throw new Refused('GLOVEBOX_UNAUTHORIZED', BAD_KEY);
    const headers = { ...(accept && { accept }), ...(this.key && { authorization: `Bearer ${this.key}` }) };
    const response = await fetch(path, { ...init, headers }).catch((cause) => {
      throw new Outage('The service does not answer', { cause });
    });
    if (response.ok && (response.headers.get('content-type') ?? '').startsWith(accept)) return response;
    const failure = await failureOf(response);
    if (needsKey(failure)) failure.message = this.key ? BAD_KEY : 'Enter your API key';
    throw failure;
  }
}
