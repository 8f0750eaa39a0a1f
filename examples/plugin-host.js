// A shop that lets each merchant set prices with a plugin. One bad plugin costs the others nothing.
import { currentRun, Sandbox } from 'glovebox';

const settings = { acme: { discount: 0.1 }, globex: { discount: 0.25 } };

const sandbox = new Sandbox({
  timeout: 250,
  memoryLimit: 32,
  filename: 'pricing.js',
  // The tenant comes from the run, never from the guest, so no plugin can read another's settings.
  globals: { store: { get: (key) => settings[currentRun().tenant]?.[key] } },
});

const submitted = {
  acme: 'export default ({ total }) => total * (1 - store.get("discount"))',
  globex: 'const discount = store.get("discount");\nreturn params.cart.total * (1 - discount);',
  initech: 'while (true) {}',
  hooli: 'export default (order) => {',
};

// When a merchant saves a plugin, syntax errors come back at once.
const plugins = new Map();
for (const [tenant, code] of Object.entries(submitted)) {
  try {
    plugins.set(tenant, await sandbox.compile({ code, tenant }));
  } catch (error) {
    if (error.code !== 'GLOVEBOX_COMPILE_FAILED') throw error;
    console.log(`${tenant}: not saved. ${error.message}`);
  }
}

// At checkout, a failure is a result like any other.
const order = { total: 200 };
const results = await Promise.all([...plugins.values()].map((plugin) => plugin.run({ params: order })));
for (const [index, tenant] of [...plugins.keys()].entries()) {
  const { success, value, error, exception } = results[index];
  const where = exception?.stack.split('\n').at(-1).trim() ?? '';
  console.log(success ? `${tenant}: charge ${value}` : `${tenant}: charge ${order.total}. ${error} ${where}`);
}

await sandbox.close();
