/** The module `url`: the global classes, and Node's older functions as unenv carries them. */
import legacy from 'untyped/unenv/node/url';
import { platform } from './shared/platform.js';

// unenv's only spell Punycode, where Node's also fold case and refuse what is no host name.
const domainToASCII = (domain: unknown): string => libraryHost.call('spell-domain', `${domain}`, true);
const domainToUnicode = (domain: unknown): string => libraryHost.call('spell-domain', `${domain}`, false);

/** unenv's ignores the option `unicode`. */
function format(url: unknown, options?: { unicode?: unknown }): string {
  const href = `${legacy.format?.(url, { ...options, unicode: false })}`;
  if (!(options?.unicode && url instanceof platform.URL)) return href;
  return href.replace(
    /^([^/]*\/\/(?:[^/]*@)?)([^/:]+)/,
    (_all, start, host) => start + (domainToUnicode(host) || host),
  );
}

// The bundler renames it.
Object.defineProperty(legacy.Url, 'name', { value: 'Url' });

export default {
  ...legacy,
  URL: platform.URL,
  URLSearchParams: platform.URLSearchParams,
  format,
  domainToASCII,
  domainToUnicode,
};
