/** The SOCKS5 server (RFC 1928) that a program talks to. It offers CONNECT alone: no BIND, no UDP and no GSSAPI. */
import type { Socket } from 'node:net';
import type { TimeSlicer } from '../time-slicer.js';
import { targetOf } from './hosts.js';
import { type NetworkError, OVER_LIMIT, REFUSED } from './network-error.js';
import { readBytes } from './read-bytes.js';
import { ADDRESS, CONNECT, LOGIN_VERSION, METHOD, REPLY, readAddress, readCounted, SOCKS_VERSION } from './socks.js';
import { TorFailure } from './tor.js';
import { dismiss, type Tunnel } from './tunnel.js';

const REPLY_FOR_CODE = new Map([
  [REFUSED, REPLY.notAllowed],
  [OVER_LIMIT, REPLY.notAllowed],
  ['ENETUNREACH', REPLY.networkUnreachable],
  ...['EHOSTUNREACH', 'ENOTFOUND', 'EAI_AGAIN', 'ETIMEDOUT'].map((code) => [code, REPLY.hostUnreachable] as const),
  ['ECONNREFUSED', REPLY.connectionRefused],
]);

/** Tor's own codes, beyond the RFC's, all say that an onion service is out of reach. */
function replyFor(error: NetworkError): number {
  if (error instanceof TorFailure) return error.reply > REPLY.badAddressType ? REPLY.hostUnreachable : error.reply;
  return REPLY_FOR_CODE.get(error.code) ?? REPLY.failure;
}

/** The bound address is all zeros: the host's own is no business of the guest. */
const reply = (code: number): Uint8Array => Uint8Array.of(SOCKS_VERSION, code, 0, ADDRESS.ipv4, 0, 0, 0, 0, 0, 0);

/**
 * Gives the last reply if the program cannot go on. Any credentials pass and go no further, so a program cannot choose
 * which Tor circuits it shares.
 */
async function greet(program: Socket): Promise<Uint8Array | undefined> {
  await readBytes(program, 1);
  const offered = await readCounted(program);
  const method = [METHOD.none, METHOD.login].find((each) => offered.includes(each));
  if (method === undefined) return Uint8Array.of(SOCKS_VERSION, METHOD.unacceptable);
  program.write(Uint8Array.of(SOCKS_VERSION, method));
  if (method === METHOD.none) return undefined;
  if ((await readBytes(program, 1))[0] !== LOGIN_VERSION) return Uint8Array.of(LOGIN_VERSION, REPLY.failure);
  await readCounted(program);
  await readCounted(program);
  program.write(Uint8Array.of(LOGIN_VERSION, REPLY.ok));
  return undefined;
}

/** Rejects if the program hangs up in mid-handshake. */
export async function serveSocks(program: Socket, tunnel: Tunnel, slicer: TimeSlicer): Promise<void> {
  const refusal = await greet(program);
  if (refusal) return dismiss(program, slicer, refusal);
  const [version, command] = await readBytes(program, 3);
  if (version !== SOCKS_VERSION) return dismiss(program, slicer, reply(REPLY.failure));
  if (command !== CONNECT) return dismiss(program, slicer, reply(REPLY.badCommand));
  const address = await readAddress(program);
  if (!address) return dismiss(program, slicer, reply(REPLY.badAddressType));
  const target = targetOf(...address);
  if (!target) return dismiss(program, slicer, reply(REPLY.notAllowed));
  await tunnel(program, target, reply(REPLY.ok)).catch((error) => dismiss(program, slicer, reply(replyFor(error))));
}
