/** The output panel. What a guest made is shown as text, or in an `img`, where even SVG runs no script. */
import type { Language, Result } from './client.js';
import { byId, element } from './dom.js';
import { valueText } from './value-text.js';

const IMAGE_TYPES = new Map([
  ['png', 'image/png'],
  ['jpg', 'image/jpeg'],
  ['jpeg', 'image/jpeg'],
  ['gif', 'image/gif'],
  ['webp', 'image/webp'],
  ['svg', 'image/svg+xml'],
]);
export const IMAGE_GLOBS = [...IMAGE_TYPES.keys()].map((extension) => `*.${extension}`);

/** A page slows down long before a run reaches its output limit. */
const MAX_CHARS = 100_000;
const MAX_IMAGES = 20;
const CUT = '\n… The playground shows no more than this.\n';

const BADGES: Record<string, string> = {
  ok: 'OK',
  error: 'Error',
  timeout: 'Time limit',
  memory: 'Memory limit',
  output: 'Output limit',
  aborted: 'Stopped',
  crashed: 'Crashed',
};

const figure = (amount: number): string => amount.toLocaleString('en', { maximumFractionDigits: amount < 10 ? 1 : 0 });

function meter(id: string, used: number | undefined, limit: number, unit: string): void {
  byId<HTMLMeterElement>(id).value = (used ?? 0) / limit;
  const amount = used === undefined ? 'up to' : `${used < 0.05 ? '< 0.1' : figure(used)} of`;
  byId(`${id}-text`).textContent = `${amount} ${figure(limit)} ${unit}`;
}

export class Output {
  readonly #text = byId('output');
  readonly #scroller = byId('results');
  #room = MAX_CHARS;
  #scrolling = false;

  status(badge: string, message: string, tone: 'plain' | 'good' | 'bad' = 'plain'): void {
    byId('status').dataset.tone = tone;
    byId('badge').textContent = badge;
    byId('message').textContent = message;
  }

  clear({ limits }: Language): void {
    this.#room = MAX_CHARS;
    this.#text.replaceChildren();
    byId('images').replaceChildren();
    byId('value-box').hidden = true;
    this.#meters(limits);
  }

  write(kind: string, text: string): void {
    if (this.#room <= 0) return;
    this.#follow();
    const last = this.#text.lastElementChild;
    const span = last?.className === kind ? last : this.#text.appendChild(element('span', { className: kind }));
    span.append(text.slice(0, this.#room));
    this.#room -= text.length;
    if (this.#room <= 0) this.#text.append(element('span', { className: 'aside', textContent: CUT }));
  }

  result(result: Result, { limits }: Language, line: number | undefined): void {
    const { status, error, exception, compile } = result;
    const message = line ? `Line ${line}: ${error}` : error;
    this.status(BADGES[status] ?? status, message, status === 'ok' ? 'good' : 'bad');
    if (compile?.stderr) this.write(compile.success ? 'warn' : 'error', compile.stderr);
    if (exception) this.write('error', exception.stack);
    if ('value' in result) {
      this.#follow();
      const text = valueText(result.value);
      byId('value').textContent = text.length > MAX_CHARS ? text.slice(0, MAX_CHARS) + CUT : text;
      byId('value-box').hidden = false;
    }
    for (const [name, file] of Object.entries(result.files ?? {}).slice(0, MAX_IMAGES)) this.#image(name, file.value);
    this.#meters(limits, result);
  }

  #meters(limits: Language['limits'], result?: Result): void {
    meter('time', result?.durationMs, limits.timeout, 'ms');
    meter('memory', result && result.memoryBytes / 2 ** 20, limits.memoryLimit, 'MiB');
  }

  #image(name: string, base64: string): void {
    const type = IMAGE_TYPES.get(name.slice(name.lastIndexOf('.') + 1).toLowerCase());
    if (!type) return;
    // A data URL has no origin, so an SVG that is opened in a tab of its own still cannot call the service.
    const image = element('img', { src: `data:${type};base64,${base64}`, alt: name });
    byId('images')
      .appendChild(element('figure', {}))
      .append(image, element('figcaption', { textContent: name }));
  }

  /** Keeps the end in view, unless the reader has scrolled away from it. It measures once a frame. */
  #follow(): void {
    if (this.#scrolling) return;
    this.#scrolling = true;
    const box = this.#scroller;
    const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 40;
    requestAnimationFrame(() => {
      this.#scrolling = false;
      if (atEnd) box.scrollTop = box.scrollHeight;
    });
  }
}
