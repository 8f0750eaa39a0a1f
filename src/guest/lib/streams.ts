/** Web streams, for the `body` of a request or response. Only a snippet that touches one loads this. */
export { ReadableStream } from 'web-streams-polyfill';
