/**
 * Finds the credentials in servers' settings. A server's `env` also holds plain settings, and hiding those would spoil
 * results: with `NODE_ENV=production`, the word "production" would vanish from every text. So a value counts as a
 * credential unless its name or its form shows it to be something else.
 */
import { existsSync } from 'node:fs';
import { isRecord } from '../../protocol/checks.js';
import type { ServerConfig } from './config.js';

/** Hiding a shorter value would change ordinary text, and would hide nothing that cannot be guessed. */
const MIN_CHARS = 8;
const MIN_CHARS_IF_NAMED_SECRET = 4;
/** From this length on, a part of a URL or of a longer value is taken for a token. */
const TOKEN_CHARS = 16;

const anyOf = (words: string): string => `(?:${words.trim().split(/\s+/).join('|')})`;

// These are tested against a name in `snake_case`, in this order.
/** `TOKEN_FILE` and `MAX_TOKENS` speak of a secret's word, and hold none. */
const PLACE_OR_COUNT = new RegExp(`^_*(max|min)_|(^|_)${anyOf('dirs? directory directories folder file paths?')}$`);
const SECRET_NAME = new RegExp(
  `${anyOf('key token secret password passwd passphrase credential cookie authorization webhook signature')}s?($|_)` +
    `|(^|_)${anyOf('auth pass pwd pat pin sig bearer')}$`,
);
const SETTING_NAME = new RegExp(
  `(^|_)${anyOf(`
    accept agent database db domain email enabled env format home host hostname lang lc_all level locale mode model name
    node_options org owner port project pythonpath region repo root schema timeout timezone type tz user username version`)}$`,
);

const snakeCase = (name: string): string =>
  name
    .replace(/(?<=[a-z])(?=[A-Z])/g, '_')
    .replace(/\W+/g, '_')
    .toLowerCase();

function attempt<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

const asUrl = (text: string): URL | undefined => (text.includes('://') ? attempt(() => new URL(text)) : undefined);

/** Some services take their key as the user's name. */
const inLogin = (user: string, password: string): string[] => [password, user.length >= TOKEN_CHARS ? user : ''];

/** The rest of a URL is an address, which results may rightly hold. */
function inUrl(url: URL): string[] {
  const decoded = (part: string): string => attempt(() => decodeURIComponent(part)) ?? part;
  const tokensInPath = url.pathname.split('/').filter((part) => part.length >= TOKEN_CHARS && /[\dA-Z]/.test(part));
  return [
    ...[...inLogin(url.username, url.password), ...tokensInPath].flatMap((part) => [part, decoded(part)]),
    ...[...url.searchParams].flatMap(([name, value]) => inField(name, value)),
  ];
}

/** `Bearer TOKEN` and `Basic BASE64`. */
function inAuthorization(value: string): string[] {
  const [, scheme = '', token = ''] = /^(\w+) +(\S+)$/.exec(value) ?? [];
  if (scheme.toLowerCase() !== 'basic') return [token];
  const [user = '', ...password] = Buffer.from(token, 'base64').toString().split(':');
  return [token, ...inLogin(user, password.join(':'))];
}

/** A cookie or a connection string: `session=TOKEN; theme=dark`. */
const inPairs = (text: string): string[] =>
  [...text.matchAll(/(?:^|[; ])([\w.-]+)=([^;\s]+)/g)].flatMap(([, name = '', value = '']) => inField(name, value));

function inJson(value: unknown, name: string): string[] {
  if (typeof value === 'string') return inField(name, value);
  return Object.entries(Object(value)).flatMap(([key, inner]) => inJson(inner, key));
}

/** One field of a larger value. Most such fields are no secret. */
const inField = (name: string, value: string): string[] => inSetting(name, value, TOKEN_CHARS);

/** Where the name tells nothing, a value of `minChars` or more is taken for a secret. */
function inSetting(name: string, untrimmed: string, minChars: number): string[] {
  const value = untrimmed.trim();
  if (/^(true|false)$/i.test(value) || (value.startsWith('/') && existsSync(value))) return [];
  const url = asUrl(value);
  const json = attempt((): unknown => JSON.parse(value));
  const inside = url ? inUrl(url) : isRecord(json) ? inJson(json, name) : inPairs(value);
  const word = snakeCase(name);
  if (PLACE_OR_COUNT.test(word)) return inside;
  if (SECRET_NAME.test(word)) return [value, ...inAuthorization(value), ...inside];
  if (SETTING_NAME.test(word) || url || value.length < minChars) return inside;
  return [value, ...inAuthorization(value).filter((part) => part.length >= TOKEN_CHARS), ...inside];
}

/** `--token X`, `--token=X`, `-e TOKEN=X`, `--header "Authorization: X"`, and any URL. */
function inArguments(args: string[]): string[] {
  return args.flatMap((arg, at) => {
    const before = args[at - 1] ?? '';
    const [, name = '', value = ''] = /^([\w-]+)[=:](?!\/\/)(.+)$/s.exec(arg) ?? [];
    const flag = /^-[\w-]+$/.test(before) && !arg.startsWith('-') ? before : '';
    return [
      ...inSetting(flag, arg, Number.POSITIVE_INFINITY),
      ...(value ? [...inSetting(name, value, Number.POSITIVE_INFINITY), ...inArguments([value])] : []),
    ];
  });
}

export function credentialsOf(server: ServerConfig): string[] {
  const settings = Object.entries('url' in server ? server.headers : server.env);
  return [
    ...('url' in server ? inUrl(new URL(server.url)) : inArguments(server.args)),
    ...settings.flatMap(([name, value]) => (server.notSecret.includes(name) ? [] : inSetting(name, value, MIN_CHARS))),
  ].filter((secret) => secret.length >= MIN_CHARS_IF_NAMED_SECRET);
}
