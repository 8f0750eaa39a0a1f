/** The SOCKS5 server (RFC 1928) that a program talks to. It offers CONNECT alone: no BIND, and no UDP. */
import type { Socket } from 'node:net';
import ipaddr from 'ipaddr.js';
import { targetOf } from './hosts.js';
import { type NetworkError, OVER_LIMIT, REFUSED } from './network-error.js';
import { readBytes } from './read-bytes.js';
import { dismiss, type Tunnel } from './tunnel.js';

export const SOCKS_VERSION = 5;
export const NO_AUTHENTICATION = 0;
export const USER_AND_PASSWORD = 2;
const NO_ACCEPTABLE_METHOD = 255;
const CONNECT = 1;
const ADDRESS = { ipv4: 1, name: 3, ipv6: 4 };
const REPLY = { ok: 0, notAllowed: 2, hostUnreachable: 4, connectionRefused: 5, badCommand: 7, badAddressType: 8 };

const REPLY_FOR_CODE = new Map([
  [REFUSED, REPLY.notAllowed],
  [OVER_LIMIT, REPLY.notAllowed],
  ['ECONNREFUSED', REPLY.connectionRefused],
]);

/** The bound address is all zeros: the host's own is no business of the guest. */
const reply = (code: number): Uint8Array => Uint8Array.of(SOCKS_VERSION, code, 0, ADDRESS.ipv4, 0, 0, 0, 0, 0, 0);

/** A length byte, then that many bytes. */
const readCounted = async (program: Socket): Promise<Buffer> =>
  readBytes(program, (await readBytes(program, 1)).readUint8());

/** Any credentials pass and go no further (RFC 1929), so a program cannot choose which Tor circuits it shares. */
async function greet(program: Socket): Promise<boolean> {
  await readBytes(program, 1);
  const offered = await readCounted(program);
  const method = [NO_AUTHENTICATION, USER_AND_PASSWORD].find((each) => offered.includes(each));
  if (method === undefined) return false;
  program.write(Uint8Array.of(SOCKS_VERSION, method));
  if (method === USER_AND_PASSWORD) {
    await readBytes(program, 1);
    await readCounted(program);
    await readCounted(program);
    program.write(Uint8Array.of(1, 0));
  }
  return true;
}

async function readHost(program: Socket, type: number | undefined): Promise<string | undefined> {
  if (type === ADDRESS.name) return (await readCounted(program)).toString();
  if (type !== ADDRESS.ipv4 && type !== ADDRESS.ipv6) return undefined;
  return ipaddr.fromByteArray([...(await readBytes(program, type === ADDRESS.ipv4 ? 4 : 16))]).toString();
}

/** Rejects if the program hangs up in mid-handshake. */
export async function serveSocks(program: Socket, tunnel: Tunnel): Promise<void> {
  if (!(await greet(program))) return dismiss(program, Uint8Array.of(SOCKS_VERSION, NO_ACCEPTABLE_METHOD));
  const [version, command, , addressType] = await readBytes(program, 4);
  if (version !== SOCKS_VERSION || command !== CONNECT) return dismiss(program, reply(REPLY.badCommand));
  const untrustedHost = await readHost(program, addressType);
  if (untrustedHost === undefined) return dismiss(program, reply(REPLY.badAddressType));
  const target = targetOf(untrustedHost, (await readBytes(program, 2)).readUint16BE());
  if (!target) return dismiss(program, reply(REPLY.notAllowed));

  await tunnel(program, target, reply(REPLY.ok)).catch(({ code }: NetworkError) =>
    dismiss(program, reply(REPLY_FOR_CODE.get(code) ?? REPLY.hostUnreachable)),
  );
}
