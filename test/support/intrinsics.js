// These functions run inside guests, as text. They share nothing with the runtime's own audit.

/** Every object that a guest can reach without making it, as [expression that gives it, object]. */
export function reachable() {
  const roots = [
    'globalThis',
    'Object.getPrototypeOf(async () => {})',
    'Object.getPrototypeOf(function* () {})',
    'Object.getPrototypeOf(async function* () {})',
    'Object.getPrototypeOf([][Symbol.iterator]())',
    'Object.getPrototypeOf(new Map().keys())',
    'Object.getPrototypeOf(new Set().keys())',
    'Object.getPrototypeOf(""[Symbol.iterator]())',
    'Object.getPrototypeOf("".matchAll(/a/g))',
    'Object.getPrototypeOf([].values().map(String))',
    'Object.getPrototypeOf(Iterator.from({ next() {} }))',
    'Object.getPrototypeOf(new Intl.Segmenter().segment(""))',
    'Object.getPrototypeOf(new Intl.Segmenter().segment("")[Symbol.iterator]())',
    'Object.getOwnPropertyDescriptor(new Error(), "stack")?.get',
    'Object.getOwnPropertyDescriptor(new Error(), "stack")?.set',
    'Object.getOwnPropertyDescriptor((function () { "use strict"; return arguments })(), "callee").get',
    '((usual) => { Error.prepareStackTrace = (_, sites) => sites[0]; const { stack } = new Error(); Error.prepareStackTrace = usual; return Object.getPrototypeOf(stack) })(Error.prepareStackTrace)',
  ];
  const found = new Map();
  const add = (object, expression) => {
    if (Object(object) === object && !found.has(object)) found.set(object, expression);
  };
  // biome-ignore lint/security/noGlobalEval: the context of this test allows it
  const evaluate = eval;
  for (const root of roots) add(evaluate(root), root);
  for (const [object, expression] of found) {
    add(Object.getPrototypeOf(object), `Object.getPrototypeOf(${expression})`);
    for (const key of Reflect.ownKeys(object)) {
      const name = typeof key === 'symbol' ? key.description : JSON.stringify(key);
      const { value, get, set } = Object.getOwnPropertyDescriptor(object, key);
      add(value, `${expression}[${name}]`);
      add(get, `Object.getOwnPropertyDescriptor(${expression}, ${name}).get`);
      add(set, `Object.getOwnPropertyDescriptor(${expression}, ${name}).set`);
    }
  }
  return [...found].map(([object, expression]) => [expression, object]);
}

/** The plain audit: descriptor by descriptor. The function that it returns names the first change, or gives ''. */
export function plainAudit(list) {
  const { getOwnPropertyDescriptor, getPrototypeOf, isExtensible, ownKeys } = Reflect;
  const { hasOwn, is } = Object;
  const parts = ['value', 'get', 'set', 'writable', 'enumerable', 'configurable'];
  const part = (descriptor, name) => (hasOwn(descriptor, name) ? descriptor[name] : undefined);
  const records = list.map(([expression, object]) => {
    const keys = ownKeys(object);
    const descriptors = keys.map((key) => getOwnPropertyDescriptor(object, key));
    return {
      expression,
      object,
      keys,
      descriptors,
      prototype: getPrototypeOf(object),
      extensible: isExtensible(object),
    };
  });
  return () => {
    for (let r = 0; r < records.length; r++) {
      const { expression, object, keys, descriptors, prototype, extensible } = records[r];
      const now = ownKeys(object);
      if (now.length !== keys.length || getPrototypeOf(object) !== prototype || isExtensible(object) !== extensible)
        return expression;
      for (let k = 0; k < keys.length; k++) {
        if (now[k] !== keys[k]) return expression;
        const descriptor = getOwnPropertyDescriptor(object, keys[k]);
        for (let p = 0; p < parts.length; p++)
          if (!is(part(descriptor, parts[p]), part(descriptors[k], parts[p]))) return expression;
      }
    }
    return '';
  };
}

/**
 * Every kind of change, as a statement on the object `o`. `k` is one of its keys and `v` that key's value.
 * Only those that say `delete` have the word, since the word itself makes the audit look harder.
 */
export const CHANGES = [
  'o.added = 1',
  'o[Symbol.for("added")] = 1',
  'o[0] = 1',
  'o[k] = 1',
  'delete o[k]',
  'delete o[k]; o[k] = v',
  'delete o.length',
  'o.__proto__ = { added: 1 }',
  'Object.setPrototypeOf(o, null)',
  'Reflect.setPrototypeOf(o, { __proto__: Object.getPrototypeOf(o) })',
  'Object.preventExtensions(o)',
  'Reflect.preventExtensions(o)',
  'Object.seal(o)',
  'Object.freeze(o)',
  'Object.defineProperty(o, "hidden", { value: 1 })',
  'Object.defineProperty(o, "stuck", { value: 1, enumerable: true })',
  'Object.defineProperty(o, k, { configurable: false })',
  'Object.defineProperty(o, k, { get: () => v })',
  'Object.defineProperties(o, { [k]: { writable: false } })',
  'Reflect.defineProperty(o, k, { enumerable: true })',
  'Reflect["del" + "eteProperty"](o, k)',
  'Reflect.set({}, "added", 1, o)',
  'Object.assign(o, { added: 1 })',
  '({}).__defineGetter__.call(o, k, () => v)',
  '({}).__defineSetter__.call(o, "added", () => {})',
  'Error.captureStackTrace(o)',
  'Object.defineProperty(new Proxy(o, {}), "hidden", { value: 1 })',
  'Object.freeze(Proxy.revocable(o, {}).proxy)',
  'Object.defineProperty.apply(null, { length: 3, 0: o, 1: "hidden", 2: {} })',
  'new (class extends function () { return o } { added = 1 })()',
  'new (class extends function () { return o } { [k] = v })()',
  '[].push.call(o, 1)',
  'Array.of.call(function () { return o }, 1)',
  'JSON.parse("[0, 0]", function (key, value) { if (key === "0") this[1] = o; if (key === "") return value })',
  'Object.getOwnPropertyDescriptor(Iterator.prototype, "constructor").set.call(o, 1)',
  'Object.getOwnPropertyDescriptor(new Error(), "stack").set.call(o, 1)',
  'RegExp.prototype[Symbol.replace].call(Object.assign(o, { flags: "g", exec: () => null }), "", "")',
  'Intl.DateTimeFormat.call(o)',
  'const old = o[k]; o[k] = 1; o[k] = old',
];

/** A snippet that makes one change to the object of `expression`, at the key of this number. */
export const changing = (expression, change, keyNumber) => `
  try {
    const o = ${expression}, keys = Reflect.ownKeys(o), k = keys[${keyNumber} % keys.length];
    const v = Object.getOwnPropertyDescriptor(o, k)?.value;
    ${change};
  } catch {}`;
