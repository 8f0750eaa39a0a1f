/**
 * What the libraries use of packages whose own types are missing, or would bring Node's into the guest's. The prefix
 * hides a package from the type checker, and the bundler removes it.
 */

declare module 'untyped/@exodus/bytes/utf8.js' {
  export function utf8fromStringLoose(text: string): Uint8Array;
  export function utf8toString(bytes: Uint8Array): string;
  export function utf8toStringLoose(bytes: Uint8Array): string;
}

declare module 'untyped/@exodus/bytes/encoding.js' {
  export function normalizeEncoding(label: string): string | null;
  export class TextDecoder {
    constructor(encoding: string, options: object);
    decode(bytes: Uint8Array, options: { stream: boolean }): string;
  }
  export class TextEncoder {
    encodeInto(text: string, target: Uint8Array): { read: number; written: number };
  }
}

declare module 'untyped/node-inspect-extracted' {
  const port: { inspect(value: unknown, options?: object): string; getStringWidth(text: string): number };
  export default port;
}

declare module 'untyped/fast-xml-parser' {
  export class XMLParser {
    constructor(options: object);
    parse(xml: unknown): unknown;
  }
}

declare module 'untyped/jsonwebtoken' {
  const jwt: {
    sign(payload: unknown, key: unknown, options: unknown): string;
    verify(...args: unknown[]): unknown;
    decode(...args: unknown[]): unknown;
  } & Record<'JsonWebTokenError' | 'NotBeforeError' | 'TokenExpiredError', unknown>;
  export default jwt;
}

declare module 'untyped/handlebars/lib/handlebars.runtime.js' {
  export interface Template {
    (context: unknown, options: unknown): unknown;
    _setup(...args: unknown[]): unknown;
    _child(...args: unknown[]): unknown;
  }
  export interface Environment {
    Exception: new (message: string) => Error;
    template(specification: object): Template;
    create(): Environment;
  }
  const runtime: Environment;
  export default runtime;
}
