/** The services that a guest's libraries use. */
import { crypto, signJwt } from './crypto.js';
import { templateCode, templateData } from './handlebars.js';
import { inspectSketch } from './inspect.js';
import type { CodeService, Service } from './service.js';
import { changeUrl, parseUrl } from './url.js';

/** For `kernel.call`. */
export const LIBRARY_SERVICES: Record<string, Service> = {
  crypto,
  'sign-jwt': signJwt,
  'template-data': templateData,
  inspect: inspectSketch,
  'parse-url': parseUrl,
  'change-url': changeUrl,
};

/** For `kernel.load`. */
export const GENERATORS: Record<string, CodeService> = { handlebars: templateCode };
