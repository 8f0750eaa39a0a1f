/** The services that a guest's libraries use. */
import { inspectJson } from './inspect.js';
import type { CodeService, Service } from './service.js';
import { changeUrl, parseUrl } from './url.js';

/** For `kernel.call`. */
export const LIBRARY_SERVICES: Record<string, Service> = {
  'inspect-json': inspectJson,
  'parse-url': parseUrl,
  'change-url': changeUrl,
};

/** For `kernel.load`. */
export const GENERATORS: Record<string, CodeService> = {};
