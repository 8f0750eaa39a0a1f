/** The playground's calls to the service: the same API that any client uses. */
import { createParser } from 'eventsource-parser';

export interface Language {
  name: string;
  kind: 'snippet' | 'program';
  available: boolean;
  limits: { timeout: number; memoryLimit: number };
}

/** The fields of a result that the page shows. */
export interface Result {
  status: string;
  error: string;
  durationMs: number;
  memoryBytes: number;
  value?: unknown;
  exception?: { stack: string };
  stderr?: string;
  compile?: { stderr: string; success: boolean };
  files?: Record<string, { value: string }>;
}

export class NeedsKey extends Error {}

export class Client {
  /** Kept in memory only. */
  key = '';

  async languages(): Promise<Language[]> {
    return (await this.#fetch('v1/languages', {})).json();
  }

  /** `onOutput` gets a log level, `stdout` or `stderr`, and the text. */
  async run(body: string, signal: AbortSignal, onOutput: (kind: string, text: string) => void): Promise<Result> {
    const response = await this.#fetch('v1/run', { method: 'POST', body, signal }, 'text/event-stream');
    let result: Result | undefined;
    const parser = createParser({
      onEvent({ event = '', data }) {
        const parsed = JSON.parse(data);
        if (event === 'result') result = parsed;
        else if (event === 'error') throw new Error(parsed.message);
        else if (event === 'log') onOutput(parsed.level, `${parsed.text}\n`);
        else onOutput(event, parsed.text);
      },
    });
    const text = response.body?.pipeThrough(new TextDecoderStream());
    await text?.pipeTo(new WritableStream({ write: (chunk) => parser.feed(chunk) }));
    if (!result) throw new Error('The connection closed before the result came');
    return result;
  }

  async #fetch(path: string, init: RequestInit, accept = 'application/json'): Promise<Response> {
    const headers = { accept, ...(this.key && { authorization: `Bearer ${this.key}` }) };
    const response = await fetch(path, { ...init, headers }).catch((cause) => {
      throw new Error('The service does not answer', { cause });
    });
    if (response.status === 401) throw new NeedsKey(this.key ? 'That key is not valid' : 'Enter your API key');
    if (!response.ok) throw new Error((await response.json()).message);
    return response;
  }
}
