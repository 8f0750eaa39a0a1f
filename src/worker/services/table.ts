/** The services that a guest's libraries use. */
import { crypto, signJwt } from './crypto.js';
import { templateCode, templateData } from './handlebars.js';
import { inspectSketch } from './inspect.js';
import { windowsPath } from './path.js';
import type { CodeService, Service } from './service.js';
import { changeUrl, parseUrl, spellDomain } from './url.js';

/** For `kernel.call`. */
export const LIBRARY_SERVICES: Record<string, Service> = {
  crypto,
  'sign-jwt': signJwt,
  'template-data': templateData,
  inspect: inspectSketch,
  'parse-url': parseUrl,
  'change-url': changeUrl,
  'spell-domain': spellDomain,
  'windows-path': windowsPath,
};

/** For `kernel.load`. */
export const GENERATORS: Record<string, CodeService> = { handlebars: templateCode };
