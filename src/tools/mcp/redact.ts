/** Takes credentials out of what a server says. Servers do repeat them: in a 401's text, or in a dump of their settings. */
import { isRecord } from '../../protocol/checks.js';

const REDACTED = '[redacted]';
/** A shorter run of base64 would also turn up by chance in a large image. */
const MIN_BASE64_CHARS = 8;

/** Gives a copy of JSON data. */
export type Redact = <Value>(value: Value) => Value;

/** Base64 takes three bytes at a time, so inside longer data a text has three spellings, by where it starts. */
function base64Forms(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const forms = [0, 1, 2].map((skipped) => {
    const rest = bytes.subarray(skipped);
    return rest.subarray(0, rest.length - (rest.length % 3)).toString('base64');
  });
  return [bytes.toString('base64'), ...forms].filter((form) => form.length >= MIN_BASE64_CHARS);
}

const formsOf = (secret: string): string[] => [
  secret,
  JSON.stringify(secret).slice(1, -1),
  encodeURIComponent(secret.toWellFormed()),
  ...base64Forms(secret),
];

export function redactor(secrets: string[]): Redact {
  if (secrets.length === 0) return (value) => value;
  // The longest first, so that one which holds another is hidden whole.
  const forms = [...new Set(secrets.flatMap(formsOf))].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(forms.map((form) => form.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'g');
  const redact = (value: unknown): unknown => {
    if (typeof value === 'string') return value.replace(pattern, REDACTED);
    if (typeof value === 'number') return secrets.includes(String(value)) ? REDACTED : value;
    if (Array.isArray(value)) return value.map(redact);
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [redact(key), redact(field)]));
  };
  return redact as Redact;
}
