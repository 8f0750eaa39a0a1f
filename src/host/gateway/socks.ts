/** What the two ends of SOCKS5 share: the numbers of RFC 1928 and RFC 1929, and their fields. */
import type { Socket } from 'node:net';
import ipaddr from 'ipaddr.js';
import { readBytes } from './read-bytes.js';

export const SOCKS_VERSION = 5;
/** The exchange of a user name and a password has a version of its own. */
export const LOGIN_VERSION = 1;
export const METHOD = { none: 0, login: 2, unacceptable: 255 };
export const CONNECT = 1;
export const ADDRESS = { ipv4: 1, name: 3, ipv6: 4 };
export const REPLY = {
  ok: 0,
  failure: 1,
  notAllowed: 2,
  networkUnreachable: 3,
  hostUnreachable: 4,
  connectionRefused: 5,
  expired: 6,
  badCommand: 7,
  badAddressType: 8,
};

/** A length byte, then that many bytes. */
export const counted = (ascii: string): number[] => [ascii.length, ...Buffer.from(ascii)];

export const readCounted = async (socket: Socket): Promise<Buffer> =>
  readBytes(socket, (await readBytes(socket, 1)).readUint8());

/** The host and port that end a request or a reply. Undefined for a type of address that SOCKS5 does not have. */
export async function readAddress(socket: Socket): Promise<[untrustedHost: string, port: number] | undefined> {
  const [type] = await readBytes(socket, 1);
  if (!Object.values(ADDRESS).includes(type as number)) return undefined;
  const host =
    type === ADDRESS.name
      ? await readCounted(socket)
      : ipaddr.fromByteArray([...(await readBytes(socket, type === ADDRESS.ipv4 ? 4 : 16))]);
  return [host.toString(), (await readBytes(socket, 2)).readUint16BE()];
}
