/** The route of a run without Tor: resolve a name once, and dial only addresses that the policy has seen. */
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { connect, isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { Route } from './dialer.js';
import type { Ledger } from './ledger.js';
import { refused } from './network-error.js';
import { NO_ADDRESS_ALLOWED, type Policy } from './policy.js';
import { Slots } from './slots.js';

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

export function directRoute(policy: Policy, ledger: Ledger, resolve: Resolver): Route {
  const lookups = new Slots(LOOKUPS_AT_ONCE);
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
    const allowed = addresses.filter(({ address }) => policy.mayDial(target, address, ownAddresses()));
    if (allowed.length === 0) throw refused(target, NO_ADDRESS_ALLOWED);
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
