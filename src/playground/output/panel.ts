/** The output panel: a run's status, what it wrote and made, and what it cost. */
import { download, MIB } from '../bytes.js';
import type { Language, Result } from '../client.js';
import { amount, byId, say } from '../dom.js';
import type { Outcome } from '../job.js';
import { drawDisplays, drawFiles, drawPictures } from './attachments.js';
import { drawText, Transcript } from './transcript.js';
import { valueText } from './value-text.js';

const BADGES: Record<string, string> = {
  ok: 'OK',
  error: 'Error',
  timeout: 'Time limit',
  memory: 'Memory limit',
  output: 'Output limit',
  aborted: 'Stopped',
  crashed: 'Crashed',
};
/** An error's whole message is in the output too. */
const MESSAGE_CHARS = 500;

function meter(id: string, used: number | undefined, limit: number | undefined, unit: string): void {
  byId<HTMLMeterElement>(id).value = limit ? (used ?? 0) / limit : 0;
  const share = used === undefined ? 'up to' : `${used < 0.05 ? '< 0.1' : amount(used)} of`;
  byId(`${id}-text`).textContent = limit ? `${share} ${amount(limit)} ${unit}` : '';
}

export class OutputPanel {
  #transcript = new Transcript();
  /** The animation frame that will draw the transcript, or 0. */
  #frame = 0;

  constructor() {
    byId('whole-output').addEventListener('click', () => download('output.txt', this.#transcript.whole));
  }

  status(badge: string, message: string, tone: 'plain' | 'good' | 'bad' = 'plain'): void {
    byId('status').dataset.tone = tone;
    byId('badge').textContent = badge;
    const brief = message.length > MESSAGE_CHARS ? `${message.slice(0, MESSAGE_CHARS)}…` : message;
    byId('message').replaceChildren(...drawText(brief));
  }

  /** News of the session, which stays until the panel is cleared. */
  notice(text: string): void {
    say('notice', text);
  }

  clear(): void {
    this.#transcript = new Transcript();
    for (const id of ['displays', 'images', 'files']) byId(id).replaceChildren();
    byId('value-box').hidden = true;
    this.notice('');
    this.flush();
  }

  meters(limits: Language['limits'] | undefined, result?: Result): void {
    meter('time', result?.durationMs, limits?.timeout, 'ms');
    meter('memory', result && result.memoryBytes / MIB, limits?.memoryLimit, 'MiB');
  }

  /** Where the panel is below the editor, as on a phone, this scrolls to it. */
  reveal(): void {
    byId('output-panel').scrollIntoView({ block: 'nearest' });
  }

  write(kind: string, text: string): void {
    this.#transcript.write(kind, text);
    this.#frame ||= requestAnimationFrame(() => this.flush());
  }

  /** Draws what has been written. */
  flush(): void {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.#followEnd(() => byId('output').replaceChildren(...this.#transcript.draw()));
    byId('whole-output').hidden = !this.#transcript.isCut;
  }

  /** `signal` aborts when the panel has been given to another run. */
  async finish({ result, files, leftOut }: Outcome, line: number | undefined, signal: AbortSignal): Promise<void> {
    const pictures = await drawPictures(files);
    signal.throwIfAborted();
    const { status, error, exception, compile, displays } = result;
    if (compile?.stderr) this.write(compile.success ? 'warn' : 'error', compile.stderr);
    // A cell's stack has come on standard error, and its value is its last display.
    if (exception && !displays) this.write('error', exception.stack);
    // These take their room from the text, whose end must stay in view.
    this.#followEnd(() => {
      this.status(BADGES[status] ?? status, line ? `Line ${line}: ${error}` : error, status === 'ok' ? 'good' : 'bad');
      byId('files').replaceChildren(...drawFiles(files, leftOut));
    });
    this.flush();
    if ('value' in result && !displays) {
      this.#followEnd(() => {
        byId('value').replaceChildren(...drawText(valueText(result.value)));
        byId('value-box').hidden = false;
      });
    }
    byId('displays').replaceChildren(...drawDisplays(displays ?? []));
    byId('images').replaceChildren(...pictures);
  }

  /** Keeps the end in view through a change, unless the reader has scrolled away from it. */
  #followEnd(change: () => void): void {
    const box = byId('results');
    const isAtEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 40;
    change();
    if (isAtEnd) box.scrollTop = box.scrollHeight;
  }
}
