/** The services that a guest's libraries use. */
import type { CodeService, Service } from './service.js';

/** For `kernel.call`. */
export const LIBRARY_SERVICES: Record<string, Service> = {};

/** For `kernel.load`. */
export const GENERATORS: Record<string, CodeService> = {};
