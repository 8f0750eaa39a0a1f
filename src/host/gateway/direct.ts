/** The direct route: resolve a name once, and dial only addresses that the allow list has passed. */
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { connect, isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import { type AllowList, NO_ADDRESS_ALLOWED } from './allow-list.js';
import type { Route } from './dialer.js';
import type { Target } from './hosts.js';
import type { Ledger } from './ledger.js';
import { refused } from './network-error.js';
import { Semaphore } from './semaphore.js';

export type Resolver = (name: string) => Promise<LookupAddress[]>;

export const systemResolver: Resolver = (name) => lookup(name, { all: true });

/** Look-ups cannot be cancelled and the whole process shares a few threads for them, so one run may not queue many. */
const LOOKUPS_AT_ONCE = 2;
/** How long an address gets before the next is tried. Node's 250 ms is less than some round trips. */
const ATTEMPT_MS = 750;
const OWN_ADDRESSES_TTL_MS = 5000;

let own = { addresses: new Set<string>(), expires: 0 };

function ownAddresses(): ReadonlySet<string> {
  if (performance.now() >= own.expires) {
    const addresses = Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
    own = { addresses: new Set(addresses), expires: performance.now() + OWN_ADDRESSES_TTL_MS };
  }
  return own.addresses;
}

/** Gives the addresses at which a target may be dialled, and rejects if there are none. */
export type AddressCheck = (target: Target) => Promise<LookupAddress[]>;

export function addressCheck(allowList: AllowList, ledger: Ledger, resolve: Resolver): AddressCheck {
  const lookups = new Semaphore(LOOKUPS_AT_ONCE);
  const known = new Map<string, LookupAddress[]>();

  async function addressesOf(host: string): Promise<LookupAddress[]> {
    const family = isIP(host);
    if (family) return [{ address: host, family }];
    return lookups.run(async () => {
      ledger.check();
      const addresses = known.get(host) ?? (await resolve(host));
      known.set(host, addresses);
      return addresses;
    });
  }

  return async (target) => {
    const addresses = await addressesOf(target.host);
    const allowed = addresses.filter(({ address }) => allowList.mayDial(target, address, ownAddresses()));
    if (allowed.length === 0) throw refused(target, NO_ADDRESS_ALLOWED);
    return allowed;
  };
}

export function directRoute(ledger: Ledger, check: AddressCheck): Route {
  return async (target) => {
    const allowed = await check(target);
    return ledger.dial(() =>
      connect({
        host: target.host,
        port: target.port,
        noDelay: true,
        autoSelectFamily: true,
        autoSelectFamilyAttemptTimeout: ATTEMPT_MS,
        // Node would ask DNS again, and could get another answer.
        lookup: (_name, _options, found) => process.nextTick(found, null, allowed),
      }),
    );
  };
}
