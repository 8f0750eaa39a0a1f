/**
 * Runs INSIDE the jail, before a Node program: sends `fetch`, `http` and `https` through the proxy in `https_proxy`.
 * Node's own NODE_USE_ENV_PROXY is missing from Node 20, is read only at start-up, and skips a program's own agents.
 * The variables are read at each connection, so this may be loaded before they are set. Without them it does nothing.
 */
import type { ClientRequestArgs } from 'node:http';
import type { Duplex } from 'node:stream';
import type { ConnectionOptions, SecureContext } from 'node:tls';

const fs: typeof import('node:fs') = require('node:fs');
const http: typeof import('node:http') = require('node:http');
const https: typeof import('node:https') = require('node:https');
const net: typeof import('node:net') = require('node:net');
const tls: typeof import('node:tls') = require('node:tls');

type Options = ConnectionOptions & { host: string; port: number };
type Connected = (error: Error | null, socket?: Duplex) => void;

/** The proxy to use for a host, unless there is none or `no_proxy` names the host. */
function proxyFor(host: string): URL | undefined {
  const { https_proxy: proxy, no_proxy: lower, NO_PROXY: upper } = process.env;
  const exempt = (lower ?? upper ?? '').split(',').map((entry) => entry.trim());
  return proxy && !exempt.includes(host) && !exempt.includes('*') ? new URL(proxy) : undefined;
}

let trusted: { ca: Buffer[]; context: SecureContext } | undefined;

/** The system's certificates, in place of the list built into Node. They take tens of milliseconds to parse. */
function trust(options: Options): ConnectionOptions {
  const { SSL_CERT_FILE: system, NODE_EXTRA_CA_CERTS: extra } = process.env;
  if (options.ca || options.secureContext || !system) return {};
  if (!trusted) {
    const ca = (extra ? [system, extra] : [system]).map((file) => fs.readFileSync(file));
    trusted = { ca, context: tls.createSecureContext({ ca }) };
  }
  const { cert, pfx, ciphers, minVersion, maxVersion, secureProtocol, secureOptions } = options;
  const needsOwnContext = cert || pfx || ciphers || minVersion || maxVersion || secureProtocol || secureOptions;
  return needsOwnContext ? { ca: trusted.ca } : { secureContext: trusted.context };
}

async function connect(options: Options, secure: boolean): Promise<Duplex> {
  const { host, port } = options;
  const proxy = proxyFor(host);
  const socket = proxy ? await tunnel(proxy, host, port) : net.connect(port, host);
  return secure ? tls.connect({ ...options, ...trust(options), socket }) : socket;
}

function tunnel(proxy: URL, host: string, port: number): Promise<Duplex> {
  const path = net.isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`;
  const createConnection = (): Duplex => net.connect({ host: proxy.hostname, port: Number(proxy.port), noDelay: true });
  return new Promise((resolve, reject) => {
    const request = http.request({ method: 'CONNECT', path, headers: { host: path }, createConnection });
    request.on('error', reject).on('connect', ({ statusCode, statusMessage, headers }, socket, early) => {
      if (statusCode === 200) {
        if (early.length > 0) socket.unshift(early);
        return resolve(socket);
      }
      socket.destroy();
      reject(Object.assign(new Error(statusMessage), { code: headers['glovebox-error'] }));
    });
    request.end();
  });
}

function patchAgent({ prototype }: typeof http.Agent, secure: boolean): void {
  const direct = prototype.createConnection;
  prototype.createConnection = function (this: unknown, options: ClientRequestArgs, done) {
    const host = options.host ?? 'localhost';
    const port = Number(options.port);
    const proxy = options.socketPath ? undefined : proxyFor(host);
    // A library such as axios reads the variables itself, and dials the proxy.
    if (!proxy || !done || (host === proxy.hostname && port === Number(proxy.port))) {
      return direct.call(this, options, done);
    }
    connect({ ...(options as Options), host, port }, secure).then((socket) => done(null, socket), done as Connected);
    return undefined;
  };
}

interface FetchTarget {
  hostname: string;
  port: string;
  protocol: string;
}

function connectForFetch({ hostname: host, port, protocol }: FetchTarget, done: Connected): void {
  const secure = protocol === 'https:';
  const servername = net.isIP(host) ? undefined : host;
  connect({ host, port: Number(port || (secure ? 443 : 80)), servername }, secure).then((socket) => {
    if (!secure) return done(null, socket);
    socket.once('error', done).once('secureConnect', () => done(null, socket.off('error', done)));
  }, done);
}

/** Node does not export the class of its `fetch` dispatcher, but loading `Headers` leaves an instance in a global. */
function replaceDispatcher(): void {
  void Headers;
  const globals = globalThis as unknown as Record<symbol, { constructor: new (options: object) => unknown }>;
  for (const version of [1, 2]) {
    const key = Symbol.for(`undici.globalDispatcher.${version}`);
    const Dispatcher = globals[key]?.constructor;
    // Any other class is the program's own choice.
    if (Dispatcher?.name === 'Agent') Reflect.set(globals, key, new Dispatcher({ connect: connectForFetch }));
  }
}

/** Waits for the first call, since Node takes tens of milliseconds to load its `fetch`. */
function patchFetch(direct: typeof fetch): void {
  let replaced = false;
  globalThis.fetch = function fetch(input, init) {
    if (!replaced && process.env.https_proxy) {
      replaceDispatcher();
      replaced = true;
    }
    return direct(input, init);
  };
}

patchAgent(http.Agent, false);
patchAgent(https.Agent, true);
patchFetch(globalThis.fetch);
