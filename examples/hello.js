import { Sandbox } from 'glovebox';

const sandbox = new Sandbox({ timeout: 200 });

const greeting = await sandbox.run({ code: '"Hi " + params.name', params: { name: 'Ada' } });
console.log(`${greeting.output} (${greeting.engine})`);

const total = await sandbox.run({
  code: 'return prices.of("tea") * params.cups',
  params: { cups: 3 },
  globals: { prices: { of: (item) => (item === 'tea' ? 14 : 0) } },
});
console.log(`A host function helped to work out ${total.value}`);

for (const code of ['for (;;);', 'require("fs")', 'eval("1")']) {
  const { status, error } = await sandbox.run({ code });
  console.log(`${code.padEnd(14)} ${status}: ${error}`);
}

await sandbox.close();
