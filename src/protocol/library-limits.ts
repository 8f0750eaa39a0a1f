/** How much a guest's library gives its worker in one call. A worker's other runs wait while it answers. */

/** Characters of JSON to format for a log, or to sign. */
export const MAX_JSON_ARGUMENT = 16 * 1024;

/** Bytes or characters to hash, encrypt, compress or fill. */
export const DATA_SLICE = 128 * 1024;

/** What the worker answers of `path.win32`. The functions that resolve a path would show the worker's own folder. */
export const WINDOWS_PATH_FUNCTIONS = 'basename dirname extname format isAbsolute join normalize parse'.split(' ');
