/** The module `net`: the functions that check an address. */
import { needingNode } from './shared/needs-node.js';

const DECIMAL = /^(?:0|[1-9]\d{0,2})$/;
const GROUP = /^[\da-f]{1,4}$/i;
/** An address is at most 45 characters. A zone, such as `%eth0`, may follow it. */
const WITH_ZONE = /^([\da-f:.]{2,45})(?:%[\da-z.:-]+)?$/i;

function isIPv4(input: unknown): boolean {
  const parts = `${input}`.split('.', 5);
  return parts.length === 4 && parts.every((part) => DECIMAL.test(part) && Number(part) < 256);
}

function isIPv6(input: unknown): boolean {
  const [, address = ''] = WITH_ZONE.exec(`${input}`) ?? [];
  // The last two groups may be written as an IPv4 address.
  const lastStart = address.lastIndexOf(':') + 1;
  const inGroups = isIPv4(address.slice(lastStart)) ? `${address.slice(0, lastStart)}0:0` : address;
  // One `::` stands for one or more groups of zeros.
  const sides = inGroups.split('::');
  const groups = sides.flatMap((side) => (side ? side.split(':') : []));
  const hasRightCount = sides.length === 1 ? groups.length === 8 : sides.length === 2 && groups.length < 8;
  return hasRightCount && groups.every((group) => GROUP.test(group));
}

export default {
  ...needingNode('net', 'BlockList Server Socket SocketAddress Stream connect createConnection createServer'),
  isIP: (input: unknown): number => (isIPv4(input) ? 4 : isIPv6(input) ? 6 : 0),
  isIPv4,
  isIPv6,
};
