// Other ways to run a snippet with fresh state. Each gives a function that does one run.
import { getQuickJS, shouldInterruptAfterDeadline } from 'quickjs-emscripten';
import { run } from 'run';

const withParams = (params) => `const params = JSON.parse(${JSON.stringify(JSON.stringify(params))});`;

/** One runtime, and a new context for each run. */
export async function quickjsEmscripten(code, params) {
  const runtime = (await getQuickJS()).newRuntime();
  runtime.setMemoryLimit(128 * 2 ** 20);
  return () => {
    runtime.setInterruptHandler(shouldInterruptAfterDeadline(Date.now() + 3000));
    const context = runtime.newContext();
    const value = context.unwrapResult(context.evalCode(withParams(params) + code)).consume(context.dump);
    context.dispose();
    return value;
  };
}

/** It has no completion value, so the last line of `code` is returned. */
export async function vercelRun(code, params) {
  const body = code.replace(/[^\n]*$/, 'return $&');
  return async () => (await run({ source: withParams(params) + body })).value;
}
