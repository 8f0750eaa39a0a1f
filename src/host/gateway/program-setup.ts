/** What a program is given, so that it finds the gateway with no change to its code. None of it is a control. */
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Mount } from '../../protocol/types.js';

/** The script that points Node's `fetch`, `http` and `https` at the proxy, and where a jail must show it. */
export const NODE_PRELOAD: Mount = {
  host: fileURLToPath(new URL('./node-proxy.cjs', import.meta.url)),
  guest: '/glovebox/node-proxy.cjs',
};

/** The system's certificates: on Debian, Arch and Alpine; on Fedora; on SUSE. A jail shows them at the same path. */
const certificates = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
].find(existsSync);

export function proxyEnvironment(port: number): Record<string, string> {
  // Never socks5h: urllib would speak HTTP to it, and httpx would not start without an extra package.
  const proxy = `http://127.0.0.1:${port}`;
  const variables = ['http_proxy', 'https_proxy', 'all_proxy'].flatMap((name) => [
    [name, proxy],
    [name.toUpperCase(), proxy],
  ]);
  variables.push(['SOCKS_PROXY', `socks5h://127.0.0.1:${port}`], ['NODE_OPTIONS', `--require=${NODE_PRELOAD.guest}`]);
  // conda's Python and pip's requests would look only at lists of their own.
  if (certificates) variables.push(['SSL_CERT_FILE', certificates], ['REQUESTS_CA_BUNDLE', certificates]);
  return Object.fromEntries(variables);
}
