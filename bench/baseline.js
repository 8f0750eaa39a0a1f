// The baseline: isolated-vm in the caller's process, with a new context for each run.
import { availableParallelism } from 'node:os';
import ivm from 'isolated-vm';

const TIMEOUT = { timeout: 3000, copy: true };

/**
 * Its synchronous form, and its asynchronous form with one isolate for each core. Both compile a source once.
 * `prelude` is a script that runs in each context first, and `functions` are host functions that it gets as globals.
 */
export function isolatedVm({ prelude, functions = {}, memoryLimit = 128 } = {}) {
  const lanes = Array.from({ length: availableParallelism() + 1 }, () => {
    const isolate = new ivm.Isolate({ memoryLimit });
    return { isolate, source: undefined, script: undefined, prelude: prelude && isolate.compileScriptSync(prelude) };
  });
  const [own, ...shared] = lanes;
  const callbacks = Object.entries(functions).map(([name, fn]) => [name, new ivm.Callback(fn)]);
  let turn = 0;
  return {
    sync(code, params = {}) {
      if (own.source !== code) Object.assign(own, { source: code, script: own.isolate.compileScriptSync(code) });
      const context = own.isolate.createContextSync();
      context.global.setSync('params', params, { copy: true });
      for (const [name, callback] of callbacks) context.global.setSync(name, callback);
      own.prelude?.runSync(context);
      const value = own.script.runSync(context, TIMEOUT);
      context.release();
      return value;
    },
    async async(code, params = {}) {
      const lane = shared[turn++ % shared.length];
      if (lane.source !== code) Object.assign(lane, { source: code, script: lane.isolate.compileScript(code) });
      const [script, context] = await Promise.all([lane.script, lane.isolate.createContext()]);
      context.global.setIgnored('params', params, { copy: true });
      for (const [name, callback] of callbacks) context.global.setIgnored(name, callback);
      lane.prelude?.runIgnored(context);
      const value = await script.run(context, TIMEOUT);
      context.release();
      return value;
    },
    close() {
      for (const { isolate } of lanes) isolate.dispose();
    },
  };
}
