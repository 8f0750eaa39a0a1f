/** The stream classes of the web, which are globals and the module `stream/web`. */
import * as classes from 'web-streams-polyfill';

export * from 'web-streams-polyfill';

export default { ...classes };
