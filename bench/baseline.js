// The baseline: isolated-vm in the caller's process, with a new context for each run.
import { availableParallelism } from 'node:os';
import ivm from 'isolated-vm';

const TIMEOUT = { timeout: 3000, copy: true };

function runSync(lane, code, params, callbacks = []) {
  if (lane.source !== code) Object.assign(lane, { source: code, script: lane.isolate.compileScriptSync(code) });
  const context = lane.isolate.createContextSync();
  context.global.setSync('params', params, { copy: true });
  for (const [name, callback] of callbacks) context.global.setSync(name, callback);
  lane.prelude?.runSync(context);
  const value = lane.script.runSync(context, TIMEOUT);
  context.release();
  return value;
}

async function runAsync(lane, code, params, callbacks = []) {
  if (lane.source !== code) Object.assign(lane, { source: code, script: lane.isolate.compileScript(code) });
  const [script, context] = await Promise.all([lane.script, lane.isolate.createContext()]);
  context.global.setIgnored('params', params, { copy: true });
  for (const [name, callback] of callbacks) context.global.setIgnored(name, callback);
  lane.prelude?.runIgnored(context);
  const value = await script.run(context, TIMEOUT);
  context.release();
  return value;
}

/** One form, `sync` or `async`, with tenants kept apart. It keeps every isolate, however much memory that takes. */
export function isolatePerTenant(form) {
  const lanes = new Map();
  return {
    run(tenant, code, params) {
      if (!lanes.has(tenant)) lanes.set(tenant, { isolate: new ivm.Isolate() });
      return (form === 'sync' ? runSync : runAsync)(lanes.get(tenant), code, params);
    },
    close() {
      for (const { isolate } of lanes.values()) isolate.dispose();
    },
  };
}

/**
 * Its synchronous form, and its asynchronous form with one isolate for each core. Both compile a source once.
 * `prelude` is a script that runs in each context first, and `functions` are host functions that it gets as globals.
 */
export function isolatedVm({ prelude, functions = {}, memoryLimit = 128 } = {}) {
  const newLane = () => {
    const isolate = new ivm.Isolate({ memoryLimit });
    return { isolate, source: undefined, script: undefined, prelude: prelude && isolate.compileScriptSync(prelude) };
  };
  // The first lane is the synchronous form's.
  const cores = availableParallelism();
  const lanes = Array.from({ length: 1 + cores }, newLane);
  const callbacks = Object.entries(functions).map(([name, fn]) => [name, new ivm.Callback(fn)]);
  let turn = 0;

  /** The lane for a second try. Released contexts can pile up past the memory limit before they are collected. */
  const laneAfter = (error, index, failed) => {
    if (!failed.isolate.isDisposed) throw error;
    if (lanes[index] === failed) lanes[index] = newLane();
    return lanes[index];
  };

  return {
    sync(code, params = {}) {
      const lane = lanes[0];
      try {
        return runSync(lane, code, params, callbacks);
      } catch (error) {
        return runSync(laneAfter(error, 0, lane), code, params, callbacks);
      }
    },
    async async(code, params = {}) {
      const index = 1 + (turn++ % cores);
      const lane = lanes[index];
      try {
        return await runAsync(lane, code, params, callbacks);
      } catch (error) {
        return runAsync(laneAfter(error, index, lane), code, params, callbacks);
      }
    },
    close() {
      for (const { isolate } of lanes) isolate.dispose();
    },
  };
}
