/** `URLPattern`. */
export { URLPattern } from 'untyped/urlpattern-polyfill/urlpattern';
