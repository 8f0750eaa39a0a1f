/**
 * `RegExp.$1`, `RegExp.lastMatch` and the rest, which QuickJS lacks and old scripts use. Every method that matches
 * goes through `exec` once that is replaced, which is slower, so this is done only for code that names them.
 */
import { apply, defineProperty } from '../../protocol/primordials.js';
import { setMethod } from './members.js';

const SafeRegExp = RegExp;
const { exec } = RegExp.prototype;
let last = Object.assign([''], { index: 0, input: '' });
let isInstalled = false;

const READERS: [names: string[], read: () => string | undefined][] = [
  [['input', '$_'], () => last.input],
  [['lastMatch', '$&'], () => last[0]],
  [['lastParen', '$+'], () => (last.length > 1 ? last[last.length - 1] : '')],
  [['leftContext', '$`'], () => last.input.slice(0, last.index)],
  [['rightContext', "$'"], () => last.input.slice(last.index + (last[0] as string).length)],
  ...[1, 2, 3, 4, 5, 6, 7, 8, 9].map((group): [string[], () => string | undefined] => [
    [`$${group}`],
    () => last[group],
  ]),
];

export function installLastMatch(): void {
  if (isInstalled) return;
  isInstalled = true;
  setMethod(SafeRegExp.prototype, 'exec', 1, (self, args) => {
    const match = apply(exec, self, args) as RegExpExecArray | null;
    // A copy, since the caller may change its own.
    if (match) last = Object.assign([...match], { index: match.index, input: match.input });
    return match;
  });
  for (const [names, read] of READERS) {
    for (const name of names)
      defineProperty(SafeRegExp, name, { get: () => read() ?? '', set() {}, configurable: true });
  }
}
