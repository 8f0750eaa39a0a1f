/** Reads what encode.ts writes, from a client who is not trusted. */
import { setOwn } from '../protocol/primordials.js';
import {
  type Budget,
  makeError,
  makeRegExp,
  meterKeys,
  newBudget,
  VIEWS,
  withoutStacks,
} from '../protocol/value/build.js';
import { MAX_DEPTH } from '../protocol/value/format.js';
import { type Fields, MAX_DECIMAL_DIGITS, TAG } from './encode.js';
import { invalid } from './refusal.js';

const BIGINT = new RegExp(`^-?(\\d{1,${MAX_DECIMAL_DIGITS}}|0x[\\da-f]+)$`);

const HIDDEN_IN_ERRORS = ['message', 'stack', 'cause', 'errors'];

class Decoder {
  readonly #open: object[] = [];
  readonly #field: string;
  readonly #budget: Budget;

  constructor(field: string, budget: Budget) {
    this.#field = field;
    this.#budget = budget;
  }

  decode(json: unknown): unknown {
    if (typeof json !== 'object' || json === null) return json;
    if (this.#open.length >= MAX_DEPTH) throw invalid(this.#field, `is nested more than ${MAX_DEPTH} levels deep`);
    if (!(TAG in json)) return this.#fill(json, json);
    const { [TAG]: type, value } = json as Fields;
    if (type === 'undefined') return undefined;
    const decoded = typeof value === 'string' ? fromText(type, value, this.#budget) : this.#container(type, value);
    const isBuffer = type === 'bytes' && (json as Fields).class === 'Buffer';
    if (decoded !== undefined) return isBuffer ? Buffer.from((decoded as Uint8Array).buffer) : decoded;
    throw invalid(this.#field, `holds a "${TAG}" object with an unknown type or a value that does not fit it`);
  }

  /** Decodes the members of `json` in place, as the contents of `container`. */
  #fill<Json extends object>(container: object, json: Json): Json {
    const members = json as Record<string | number, unknown>;
    this.#open.push(container);
    if (Array.isArray(json)) for (let index = 0; index < json.length; index++) this.#member(members, index);
    else for (const key in members) this.#member(members, key);
    this.#open.pop();
    return json;
  }

  #member(members: Record<string | number, unknown>, key: string | number): void {
    if (typeof members[key] === 'object') members[key] = this.decode(members[key]);
  }

  #container(type: unknown, value: unknown): unknown {
    if (type === 'cycle' && typeof value === 'number') return this.#open[this.#open.length - value];
    if (type === 'Date' && value === null) return new Date(Number.NaN);
    if (typeof value !== 'object' || value === null) return undefined;
    if (!Array.isArray(value)) {
      if (type === 'object') return this.#fill(value, value);
      return type === 'Error' ? this.#error(value as Fields) : undefined;
    }
    if (type === 'Set') {
      const set = new Set();
      const items = this.#fill(set, value);
      this.#addKeys(items.length, (index) => set.add(items[index]));
      return set;
    }
    if (type !== 'Map' || !value.every((pair) => Array.isArray(pair) && pair.length === 2)) return undefined;
    const map = new Map();
    const pairs = value.map((pair) => this.#fill<[unknown, unknown]>(map, pair));
    this.#addKeys(pairs.length, (index) => map.set(...(pairs[index] as [unknown, unknown])));
    return map;
  }

  #addKeys(count: number, add: (index: number) => void): void {
    const metered = meterKeys(add, this.#budget);
    for (let index = 0; index < count; index++) metered(index);
  }

  #error(fields: Fields): Error {
    const error = makeError(typeof fields.name === 'string' ? fields.name : 'Error', '');
    for (const [key, value] of Object.entries(this.#fill(error, fields))) {
      if (key !== 'name') setOwn(error, key, value, !HIDDEN_IN_ERRORS.includes(key));
    }
    return error;
  }
}

/** `Buffer.from` skips what it cannot read, which would turn a mistake into other bytes. */
function fromBase64(text: string): Uint8Array<ArrayBuffer> | undefined {
  return /^[\w+/\s-]*(={1,2}\s*)?$/.test(text) ? new Uint8Array(Buffer.from(text, 'base64')) : undefined;
}

const isPastBudget = (error: unknown): error is Error => (error as Error).name === 'DataCloneError';

/** Undefined if the text is not one of that type. */
function fromText(type: unknown, text: string, budget: Budget): unknown {
  try {
    switch (type) {
      case 'number':
        return ['NaN', 'Infinity', '-Infinity', '-0'].includes(text) ? Number(text) : undefined;
      case 'bigint':
        if (!BIGINT.test(text)) return undefined;
        return text[0] === '-' ? -BigInt(text.slice(1)) : BigInt(text);
      case 'Date':
        return Number.isNaN(Date.parse(text)) ? undefined : new Date(text);
      case 'RegExp': {
        const end = text.lastIndexOf('/');
        return text[0] === '/' && end > 0 ? makeRegExp(text.slice(1, end), text.slice(end + 1), budget) : undefined;
      }
      case 'bytes':
        return fromBase64(text);
      case 'ArrayBuffer':
        return fromBase64(text)?.buffer;
      default: {
        const View = typeof type === 'string' && VIEWS[type];
        const bytes = fromBase64(text);
        return View && bytes ? new View(bytes.buffer) : undefined;
      }
    }
  } catch (error) {
    if (isPastBudget(error)) throw error;
    return undefined;
  }
}

/**
 * Turns parsed JSON into the value that it stands for, in place. A mistake in it is blamed on `field`. One budget
 * serves all the values of a request.
 */
export function decode(json: unknown, field: string, budget: Budget = newBudget()): unknown {
  if (typeof json !== 'object') return json;
  try {
    return withoutStacks(() => new Decoder(field, budget).decode(json));
  } catch (error) {
    throw isPastBudget(error) ? invalid(field, `is refused: ${error.message}`) : error;
  }
}
