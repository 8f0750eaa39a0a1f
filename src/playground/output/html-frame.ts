/**
 * Shows a guest's HTML. The frame's sandbox gives it no origin and no scripts, forms or pop-ups, and its policy lets it
 * load nothing. A policy does not stop a browser from connecting ahead of time, as it does for `<link rel=preconnect>`,
 * a nested frame or a link under the pointer, so those are taken out.
 */
import { element } from '../dom.js';

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
/** A template can hold a shadow root, whose contents the search would not see. */
const REMOVED = 'link, meta, base, script, template, iframe, frame, frameset, fencedframe, object, embed';
const LINKS = ':is(a, area)[*|href]';
const MAX_PASSES = 4;

/** A guest's own colours are meant for a white page, so the frame is white in both themes. */
const START = `<!doctype html><meta http-equiv="Content-Security-Policy" content="${POLICY}"><style>
body { margin: 8px 12px; color: #182226; font: 13px/20px system-ui, sans-serif }
table { border: 0; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 3px 12px; border: 0; border-bottom: 1px solid #d8dee2; text-align: right; white-space: nowrap }
img { max-width: 100% }
</style>`;

const ROW_PIXELS = 27;
const MARGIN_PIXELS = 20;
const MAX_PIXELS = 420;

/** The page cannot look into the frame, so its height is judged from the markup. The reader can drag it to another. */
function likelyHeight({ body }: Document): number {
  if (body.querySelector('img, svg, pre')) return MAX_PIXELS;
  const rows = body.querySelectorAll('tr, li, br').length + 2 * body.querySelectorAll('p, h1, h2, h3, h4').length;
  for (const each of body.querySelectorAll('table, style')) each.remove();
  const textRows = Math.ceil(body.textContent.trim().length / 60);
  return Math.min(MAX_PIXELS, MARGIN_PIXELS + ROW_PIXELS * Math.max(1, rows + textRows));
}

/**
 * Markup can be made to parse differently once it has been written out. So it is used only when parsing it, as the
 * frame will, finds nothing to take out. Undefined if that point is not reached.
 */
export function htmlFrame(untrustedHtml: string): HTMLElement | undefined {
  let html = untrustedHtml;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const parsed = new DOMParser().parseFromString(START + html, 'text/html');
    for (const ours of [...parsed.head.children].slice(0, 2)) ours.remove();
    const [removed, links] = [parsed.querySelectorAll(REMOVED), parsed.querySelectorAll(LINKS)];
    if (removed.length + links.length === 0) {
      const frame = element('iframe', { title: "The cell's HTML" });
      frame.setAttribute('sandbox', '');
      frame.srcdoc = START + html;
      const box = element('div', { className: 'frame' }, frame);
      box.style.height = `${likelyHeight(parsed)}px`;
      return box;
    }
    for (const each of removed) each.remove();
    for (const link of links) for (const name of ['href', 'xlink:href']) link.removeAttribute(name);
    html = parsed.head.innerHTML + parsed.body.innerHTML;
  }
  return undefined;
}
