// What each kind of consumer does with the library. It prints what it saw.
module.exports = async function work({ GloveboxError, Sandbox, runSandboxed }) {
  const sandbox = new Sandbox({ workers: 1 });
  const snippet = await sandbox.run({
    code: 'require("handlebars").compile("{{n}}")({ n: (params.n * 2).toLocaleString("de-DE") })',
    params: { n: 617.25 },
  });
  const program = await sandbox.run({ lang: 'python3', code: 'print(6 * 7)' });
  const mistake = await sandbox.run({ code: '1', timeOut: 1 }).catch((error) => error instanceof GloveboxError);
  await sandbox.close();
  const shared = await runSandboxed(() => 2 + 2);
  console.log(JSON.stringify([snippet.engine, snippet.value, program.stdout, mistake, shared.value]));
};
