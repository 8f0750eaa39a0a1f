/**
 * In Node a hash or a cipher is also a Transform stream. Few scripts use one so, and the rest should not pay for loading
 * `stream`. So an instance becomes a Transform only when something first reads one of a stream's members from it.
 */
import type * as Streams from '../stream.js';

export type Done = (error?: unknown, output?: unknown) => void;

/** The members with which any use of a stream begins. */
const FIRST_USES = '_readableState _writableState on once write end read pipe setEncoding'.split(' ');

export class LazyTransform {}

function becomeTransform(instance: object): void {
  const { Transform } = libraryHost.library<typeof Streams>('stream').default;
  const ownMethods = Object.getOwnPropertyDescriptors(Object.getPrototypeOf(instance));
  Object.setPrototypeOf(instance, Object.create(Transform.prototype, ownMethods));
  Reflect.apply(Transform, instance, []);
}

// miniApps scripts have no streams.
for (const name of libraryHost.miniapps ? [] : FIRST_USES) {
  Object.defineProperty(LazyTransform.prototype, name, {
    get(this: Record<string, unknown>) {
      becomeTransform(this);
      return this[name];
    },
  });
}
