/** Keeps idle realms, and decides which run gets a recycled context and which a new one. */

import { MIB } from '../protocol/limits.js';
import { RunFlag } from '../protocol/messages.js';
import { Flavour } from '../protocol/turns.js';
import { Backoff } from './backoff.js';
import type { Engine } from './engine.js';
import { Realm, type RealmEvents } from './realm.js';
import type { Run } from './run.js';

export const REALM_BYTES = 2.5 * MIB;
/** Past this, a tenant's isolate is kept only once it has come back: a stream of new ones would fill any room. */
const BYTES_FOR_NEWCOMERS = 128 * MIB;
const IDLE_MS = 20_000;
/** A recycled context takes as long to set up as this many new ones. */
const RUNS_TO_PAY_OFF = 16;
/** The share of new realms that may push out an older one. */
const ADMITTED_WHEN_FULL = 0.1;
/** When idle realms are short of room, only one that is wanted again this soon is worth the memory of an audit. */
const SOON_MS = 500;
const MAX_HISTORIES = 4096;

interface Lease {
  isolateKey: string;
  /** Set if the context is one that is recycled. */
  contextKey: string | undefined;
  /** The flavour of a context that no run has used yet. */
  freshFlavour: number | undefined;
  flavour: number;
  maxHeapBytes: number;
  session: number;
  idleSince: number;
  idleBytes: number;
}

export class RealmStore {
  readonly #engine: Engine;
  /** What idle realms may hold together, counting each as at least REALM_BYTES. */
  readonly #maxIdleBytes: number;
  readonly #events: RealmEvents;
  readonly #onCreated: () => void;
  readonly #leases = new WeakMap<Realm, Lease>();
  /** Longest idle first. */
  readonly #idle = new Set<Realm>();
  /** By context key if the context is recycled, or else by isolate key. */
  readonly #shelves = new Map<string, Realm[]>();
  readonly #histories = new Map<string, Backoff>();
  /** Isolate keys. */
  readonly #seen = new Set<string>();
  readonly #sessions = new Map<number, Realm>();
  #idleBytes = 0;
  #lastSpent: Realm | undefined;

  constructor(engine: Engine, maxIdleBytes: number, events: RealmEvents, onCreated: () => void) {
    this.#engine = engine;
    this.#maxIdleBytes = maxIdleBytes;
    this.#events = events;
    this.#onCreated = onCreated;
    setInterval(() => this.#evict(performance.now() - IDLE_MS), IDLE_MS / 4).unref();
  }

  /** A realm whose context is ready for the run. Undefined for a session that has lost its own. */
  acquire(run: Run): Realm | undefined {
    if (run.session) return this.#forSession(run);
    const contextKey = this.#contextKey(run);
    const mayRecycle = this.#engine.recycles && run.source.recycling.take();
    const recycled = mayRecycle ? this.#take(`context ${contextKey}`) : undefined;
    if (recycled?.spoilt === 'no') return recycled;
    // Its audit ended after it was put away.
    if (recycled) this.release(recycled);

    const used = this.#take(`isolate ${run.isolateKey}`);
    const realm = used ?? this.#create(run);
    const lease = this.#lease(realm);
    // Recycling costs more to set up, so it waits for signs that the context will be wanted again.
    const isWanted =
      used && (this.#idleBytes < 0.9 * this.#maxIdleBytes || performance.now() - lease.idleSince < SOON_MS);
    const recycle = mayRecycle && isWanted && this.#history(contextKey).take();
    lease.flavour = run.flavour;
    lease.contextKey = recycle ? contextKey : undefined;
    const flavour = run.flavour | (recycle ? Flavour.Recycled : 0);
    if (lease.freshFlavour !== flavour) realm.reset(flavour);
    lease.freshFlavour = undefined;
    return realm;
  }

  /** Whether `run` may be queued behind the run that the realm was acquired for. */
  mayFollow(realm: Realm, run: Run): boolean {
    return this.#lease(realm).contextKey === this.#contextKey(run) && !run.session && run.source.recycling.isDue;
  }

  /** Takes back a realm that holds no run. */
  release(realm: Realm): void {
    const lease = this.#lease(realm);
    if (lease.session && realm.spoilt === 'no') return;
    if (lease.contextKey && realm.spoilt !== 'no') realm.lastSource?.recycling.failed();
    // What a run leaves on the heap is garbage, or keys of `Symbol.for`, which are never freed.
    if (realm.spoilt === 'isolate' || (realm.heap?.usedBytes ?? 0) > lease.maxHeapBytes) {
      this.discard(realm);
      return;
    }
    if (realm.spoilt === 'context') this.#retireContext(realm);
    if (lease.idleSince === 0 && !this.#admits(lease)) {
      this.discard(realm);
      return;
    }
    if (!lease.contextKey) this.#lastSpent = realm;
    lease.idleSince = performance.now();
    lease.idleBytes = Math.max(REALM_BYTES, realm.heap?.residentBytes ?? 0);
    this.#idleBytes += lease.idleBytes;
    this.#idle.add(realm);
    const key = shelfKey(lease);
    const shelf = this.#shelves.get(key);
    if (shelf) shelf.push(realm);
    else this.#shelves.set(key, [realm]);
    if (this.#idleBytes > this.#maxIdleBytes) this.#evict(0);
  }

  /** Makes the next context ahead of time, for a worker that has nothing else to do. */
  prepare(): void {
    const realm = this.#lastSpent;
    this.#lastSpent = undefined;
    if (!realm || !this.#idle.has(realm)) return;
    const lease = this.#lease(realm);
    if (lease.contextKey || lease.freshFlavour !== undefined) return;
    realm.reset(lease.flavour);
    lease.freshFlavour = lease.flavour;
  }

  /** Forgets a realm, wherever it is, and disposes of it if that is still to do. */
  discard(realm: Realm): void {
    this.#unshelve(realm);
    this.#retireContext(realm);
    this.#sessions.delete(this.#lease(realm).session);
    realm.destroy();
  }

  hasSession(session: number): boolean {
    return this.#sessions.has(session);
  }

  closeSession(session: number): void {
    const realm = this.#sessions.get(session);
    if (realm) this.discard(realm);
  }

  /** Whether to keep a new realm after its first run. */
  #admits({ isolateKey }: Lease): boolean {
    if (this.#seen.size >= MAX_HISTORIES) this.#seen.clear();
    const hasComeBack = this.#seen.has(isolateKey);
    this.#seen.add(isolateKey);
    if (!hasComeBack && this.#idleBytes > BYTES_FOR_NEWCOMERS) return false;
    // When more tenants take turns than there is room for, evicting the longest idle would evict each before its turn.
    return this.#idleBytes + REALM_BYTES <= this.#maxIdleBytes || Math.random() < ADMITTED_WHEN_FULL;
  }

  #forSession(run: Run): Realm | undefined {
    if (!run.has(RunFlag.OpensSession)) return this.#sessions.get(run.session);
    const realm = this.#create(run);
    this.#lease(realm).session = run.session;
    realm.reset(run.flavour | Flavour.Session);
    this.#sessions.set(run.session, realm);
    return realm;
  }

  #create(run: Run): Realm {
    const realm = new Realm(this.#engine, run.memoryLimitMib, this.#events);
    this.#leases.set(realm, {
      isolateKey: run.isolateKey,
      contextKey: undefined,
      freshFlavour: undefined,
      flavour: run.flavour,
      maxHeapBytes: Math.min(32, Math.max(4, run.memoryLimitMib / 4)) * MIB,
      session: 0,
      idleSince: 0,
      idleBytes: 0,
    });
    this.#onCreated();
    return realm;
  }

  /** On the portable engine every run starts from an image, so no script could meet what another has left. */
  #contextKey(run: Run): string {
    return this.#engine.name === 'quickjs' ? `${run.flavour} ${run.isolateKey}` : run.contextKey;
  }

  #lease(realm: Realm): Lease {
    return this.#leases.get(realm) as Lease;
  }

  #history(contextKey: string): Backoff {
    let history = this.#histories.get(contextKey);
    if (!history) {
      if (this.#histories.size >= MAX_HISTORIES) this.#histories.clear();
      history = new Backoff(RUNS_TO_PAY_OFF / 2);
      this.#histories.set(contextKey, history);
    }
    return history;
  }

  #retireContext(realm: Realm): void {
    const lease = this.#lease(realm);
    if (!lease.contextKey) return;
    const history = this.#history(lease.contextKey);
    if (realm.served < RUNS_TO_PAY_OFF) history.failed();
    else history.succeeded();
    lease.contextKey = undefined;
  }

  #take(key: string): Realm | undefined {
    const realm = this.#shelves.get(key)?.at(-1);
    if (realm) this.#unshelve(realm);
    return realm;
  }

  #unshelve(realm: Realm): void {
    if (!this.#idle.delete(realm)) return;
    const lease = this.#lease(realm);
    this.#idleBytes -= lease.idleBytes;
    const key = shelfKey(lease);
    const shelf = this.#shelves.get(key) as Realm[];
    shelf.splice(shelf.lastIndexOf(realm), 1);
    if (shelf.length === 0) this.#shelves.delete(key);
  }

  #evict(idleBefore: number): void {
    for (const realm of this.#idle) {
      if (this.#idleBytes <= this.#maxIdleBytes && this.#lease(realm).idleSince > idleBefore) return;
      this.discard(realm);
    }
  }
}

const shelfKey = ({ contextKey, isolateKey }: Lease): string =>
  contextKey ? `context ${contextKey}` : `isolate ${isolateKey}`;
