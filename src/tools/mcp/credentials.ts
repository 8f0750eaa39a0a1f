/**
 * Finds the credentials in servers' settings. A server's `env` also holds plain settings, and hiding those would spoil
 * results: with `NODE_ENV=production`, the word "production" would vanish from every text. So a value counts as a
 * credential unless its name or its form shows it to be something else.
 */
import { isRecord } from '../../protocol/checks.js';
import type { ServerConfig } from './config.js';

/** Hiding a shorter value would change ordinary text, and would hide nothing that cannot be guessed. */
const MIN_CHARS = 8;
const MIN_CHARS_IF_NAMED_SECRET = 4;

/** Both are tested against a name in `snake_case`. */
const SECRET_NAME =
  /(key|token|secret|passw(or)?d|passphrase|credential|cookie|authorization|webhook|signature)s?($|_)|(^|_)(auth|pass|pwd|pat|pin|sig|bearer)$/;
const SETTING_NAME =
  /(^|_)(dirs?|director(y|ies)|folder|root|home|file|path|env|mode|level|lang|locale|tz|timezone|region|host(name)?|port|domain|user(name)?|name|email|org|owner|repo|project|database|db|schema|model|version|format|type|timeout|enabled|accept|agent)$|^(lc_all|pythonpath|node_options)$/;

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

/** The rest of a URL is an address, which results may rightly hold. */
function inUrl(url: URL): string[] {
  const decoded = (part: string): string => attempt(() => decodeURIComponent(part)) ?? part;
  const userInfo = url.password || (url.username.length >= 16 ? url.username : '');
  const tokensInPath = url.pathname.split('/').filter((part) => part.length >= 16 && /[\dA-Z]/.test(part));
  return [
    ...[userInfo, ...tokensInPath].flatMap((part) => [part, decoded(part)]),
    ...[...url.searchParams].flatMap(([name, value]) => inSetting(name, value, value.length >= 16)),
  ];
}

/** `Bearer TOKEN`, `Basic BASE64`, and lists such as `session=TOKEN; theme=dark`. */
function partsOf(secret: string): string[] {
  const [, scheme, token = ''] = /^(\w+) +(\S+)$/.exec(secret) ?? [];
  const login = scheme?.toLowerCase() === 'basic' ? Buffer.from(token, 'base64').toString() : '';
  const pairs = [...secret.matchAll(/(?:^|[; ])([\w.-]+)=([^;\s]+)/g)];
  return [
    ...[token, login.slice(login.indexOf(':') + 1), login.split(':', 1)[0] ?? ''].filter(
      (part, at) => part.length >= (at < 2 ? MIN_CHARS_IF_NAMED_SECRET : 16),
    ),
    ...pairs.flatMap(([, name = '', value = '']) => inSetting(name, value, value.length >= 16)),
  ];
}

function inJson(value: unknown, name: string): string[] {
  if (typeof value === 'string') return inSetting(name, value, false);
  return Object.entries(Object(value)).flatMap(([key, inner]) => inJson(inner, key));
}

/** `isSuspect` says how to take a value whose name tells nothing. */
function inSetting(name: string, untrimmed: string, isSuspect: boolean): string[] {
  const value = untrimmed.trim();
  const url = asUrl(value);
  const json = attempt((): unknown => JSON.parse(value));
  const inside = url ? inUrl(url) : isRecord(json) ? inJson(json, name) : [];
  const word = snakeCase(name);
  // `TOKEN_FILE` names where a secret is, and is none.
  if (SETTING_NAME.test(word) || /^(true|false)$/i.test(value)) return inside;
  const isSecret = SECRET_NAME.test(word) || (isSuspect && !url && value.length >= MIN_CHARS);
  return isSecret ? [value, ...partsOf(value), ...inside] : inside;
}

/** `--token X`, `--token=X`, `-e TOKEN=X`, `--header "Authorization: X"`, and any URL. */
function inArguments(args: string[]): string[] {
  return args.flatMap((arg, at) => {
    const before = args[at - 1] ?? '';
    const [, name = '', value = ''] = /^([\w-]+)[=:](?!\/\/)(.+)$/s.exec(arg) ?? [];
    const flag = /^-[\w-]+$/.test(before) && !arg.startsWith('-') ? before : '';
    return [
      ...inSetting(flag, arg, false),
      ...(value ? [...inSetting(name, value, false), ...inArguments([value])] : []),
    ];
  });
}

export function credentialsOf(server: ServerConfig): string[] {
  const settings = Object.entries('url' in server ? server.headers : server.env);
  const plain = settings.filter(([name]) => server.notSecret.includes(name));
  return [
    ...('url' in server ? inUrl(new URL(server.url)) : inArguments(server.args)),
    ...settings.flatMap((setting) => (plain.includes(setting) ? [] : inSetting(...setting, true))),
  ].filter((secret) => secret.length >= MIN_CHARS_IF_NAMED_SECRET);
}
