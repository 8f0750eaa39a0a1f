/** Serves the playground's files, which the build puts in dist/playground. */
import { readFile } from 'node:fs/promises';
import type { FastifyInstance } from 'fastify';

const FILES = [
  ['/', 'index.html', 'text/html'],
  ['/playground.js', 'playground.js', 'text/javascript'],
  ['/playground.css', 'playground.css', 'text/css'],
  ['/icon.svg', 'icon.svg', 'image/svg+xml'],
  ['/licenses.txt', 'licenses.txt', 'text/plain'],
] as const;

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  // CodeMirror writes its styles into the page.
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

export function playgroundRoutes(app: FastifyInstance): void {
  for (const [path, file, type] of FILES) {
    const headers = {
      'content-type': `${type}; charset=utf-8`,
      'content-security-policy': POLICY,
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-cache',
    };
    app.get(path, { config: { open: true } }, async (_request, reply) => {
      const contents = await readFile(new URL(`../../playground/${file}`, import.meta.url));
      return reply.headers(headers).send(contents);
    });
  }
}
