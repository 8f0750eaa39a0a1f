/** What the web's standards give every global object. */

export const self = globalThis;

/** The same on every host, so that it tells a snippet nothing of the machine. */
export const navigator = { userAgent: 'Glovebox', language: 'en-US', languages: ['en-US'], hardwareConcurrency: 1 };

/** As an exception that nothing catches, it fails the run. */
export const reportError = (error: unknown): void => libraryHost.fail(error);
