/** A run's pictures, displays and files. A picture is shown in an `img`, where even SVG runs no script. */
import { download, fromBase64, MIB, sizeText, toBase64 } from '../bytes.js';
import type { Display } from '../client.js';
import { counted, element } from '../dom.js';
import type { MadeFile } from '../job.js';
import { htmlFrame } from './html-frame.js';
import { drawText } from './transcript.js';

const IMAGE_TYPES = new Map([
  ['svg', 'image/svg+xml'],
  ['png', 'image/png'],
  ['jpg', 'image/jpeg'],
  ['jpeg', 'image/jpeg'],
  ['gif', 'image/gif'],
  ['webp', 'image/webp'],
  ['avif', 'image/avif'],
  ['bmp', 'image/bmp'],
]);

const MAX_PICTURES = 50;
const MAX_PICTURE_BYTES = 16 * MIB;
const MAX_DISPLAYS = 100;
const MAX_FILES = 500;

export const aside = (text: string): HTMLElement => element('p', { className: 'aside' }, text);

const imageType = ({ path }: MadeFile): string | undefined =>
  IMAGE_TYPES.get(/\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? '');

/** A data URL has no origin, so an SVG that is opened in a tab of its own still cannot call the service. */
function image(type: string, base64: string, alt: string): HTMLElement {
  const made = element('img', { src: `data:${type};base64,${base64}`, alt });
  made.addEventListener('error', () => made.replaceWith(aside(`${alt} is not a picture that this browser can show.`)));
  return made;
}

/** `read` may have to ask the service, so a failure is shown beside the button. */
function downloadButton({ path, size, read }: Omit<MadeFile, 'isNew'>): HTMLElement {
  const label = [element('span', {}, path), element('small', {}, sizeText(size))];
  const button = element('button', { type: 'button', className: 'chip', ariaLabel: `Download ${path}` }, ...label);
  const problem = element('span', { className: 'error', role: 'alert' });
  button.addEventListener('click', async () => {
    problem.textContent = '';
    try {
      download(path, [await read()]);
    } catch (error) {
      problem.textContent = (error as Error).message;
    }
  });
  return element('li', {}, button, problem);
}

/** In the richest form that needs no script. */
function drawDisplay(display: Display): HTMLElement {
  const text = (type: string): string | undefined => (typeof display[type] === 'string' ? display[type] : undefined);
  const base64 = (type: string): string | undefined =>
    typeof display[type] === 'object' ? display[type].value : undefined;
  const type = [...IMAGE_TYPES.values()].find(base64);
  if (type) return element('figure', {}, image(type, base64(type) as string, text('text/plain') ?? 'A figure'));
  const html = text('text/html');
  const frame = html && htmlFrame(html);
  if (frame) return frame;
  const pdf = base64('application/pdf');
  if (pdf) {
    const blob = new Blob([fromBase64(pdf)]);
    const button = downloadButton({ path: 'display.pdf', size: blob.size, read: async () => blob });
    return element('ul', { className: 'chips' }, button);
  }
  const plain = ['text/markdown', 'application/json', 'text/plain'].map(text).find((each) => each !== undefined);
  if (plain !== undefined) return element('pre', {}, ...drawText(plain));
  return aside(`A display of type ${Object.keys(display).join(', ')} cannot be shown here.`);
}

export function drawDisplays(displays: Display[]): HTMLElement[] {
  const drawn = displays.slice(0, MAX_DISPLAYS).map(drawDisplay);
  const more = displays.length - MAX_DISPLAYS;
  return more > 0 ? [...drawn, aside(`${counted(more, 'more display')} left out.`)] : drawn;
}

/** Those that this run has made or changed. */
export async function drawPictures(files: MadeFile[]): Promise<HTMLElement[]> {
  const pictures = files.filter((file) => file.isNew && imageType(file));
  const shown = pictures.filter(({ size }) => size <= MAX_PICTURE_BYTES).slice(0, MAX_PICTURES);
  const figures = shown.map(async (file) => {
    const picture = await file
      .read()
      .then(toBase64)
      .then((base64) => image(imageType(file) as string, base64, file.path))
      .catch((error) => aside(error.message));
    return element('figure', {}, picture, element('figcaption', {}, file.path));
  });
  const drawn = await Promise.all(figures);
  const more = pictures.length - shown.length;
  const bounds = `The page shows ${MAX_PICTURES}, of up to ${sizeText(MAX_PICTURE_BYTES)} each.`;
  return more > 0 ? [...drawn, aside(`${counted(more, 'picture')} left out. ${bounds}`)] : drawn;
}

export function drawFiles(files: MadeFile[], leftOut: string): HTMLElement[] {
  const newFirst = files.toSorted((a, b) => Number(b.isNew) - Number(a.isNew));
  const more = files.length - MAX_FILES;
  const notes = [more > 0 ? `${counted(more, 'more file')} left out.` : '', leftOut].filter(Boolean).map(aside);
  if (files.length === 0) return notes;
  const list = element('ul', { className: 'chips' }, ...newFirst.slice(0, MAX_FILES).map(downloadButton));
  return [...notes, list];
}
