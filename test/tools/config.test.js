// The `mcpServers` setting, and which of its values count as credentials.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: a config file names variables in this way
import { deepStrictEqual, ok, rejects } from 'node:assert/strict';
import { test } from 'node:test';
import { loadConfig } from '../../dist/service/config.js';
import { credentialsOf } from '../../dist/tools/mcp/credentials.js';
import { redactor } from '../../dist/tools/mcp/redact.js';
import { configFile } from '../service/helpers.js';

const load = async (server) => (await loadConfig(configFile({ mcpServers: { a: server } }))).mcpServers[0][1];

const SECRET = 'Zx81kQ0pLm27Vb93';

test('variables of the environment are filled in', async () => {
  process.env.TEST_TOKEN = SECRET;
  const { url, headers } = await load({
    type: 'http',
    url: '${TEST_UNSET:-http://127.0.0.1}/mcp',
    headers: { a: 'Bearer ${TEST_TOKEN}', b: '${env:TEST_TOKEN}' },
  });
  deepStrictEqual([url, headers], ['http://127.0.0.1/mcp', { a: `Bearer ${SECRET}`, b: SECRET }]);
});

test('a mistake names its field, and shows no credential', async () => {
  const url = 'http://127.0.0.1/mcp';
  for (const [server, expected] of [
    [{}, /"mcpServers\.a\.command" is wrong: expected a "command", or else a "url"/],
    ['npx server', /"mcpServers\.a" is wrong/],
    [{ command: 'x', url }, /"mcpServers\.a\.command" is not accepted/],
    [{ command: 'x', disabledTools: ['rm'] }, /"mcpServers\.a\.disabledTools" is not accepted/],
    [{ command: 'x', args: '--flag' }, /"mcpServers\.a\.args" is wrong/],
    [{ command: 'x', timeout: 60 }, /"mcpServers\.a\.timeout" is wrong: expected milliseconds/],
    [{ command: 'x', env: { KEY: '${TEST_UNSET}' } }, /"mcpServers\.a\.env\.KEY" .* TEST_UNSET is not set/],
    [{ url: '${TEST_UNSET}' }, /"mcpServers\.a\.url" .* TEST_UNSET is not set/],
    [{ url: `not a URL ${SECRET}` }, /"mcpServers\.a\.url" is wrong: expected an http or https URL/],
    [{ url: `http://me:${SECRET}@127.0.0.1/` }, /credentials belong in "headers"/],
    [{ url, headers: { key: `${SECRET}\nx` } }, /"mcpServers\.a\.headers\.key" is wrong: expected one line/],
  ]) {
    await rejects(load(server), ({ message }) => {
      ok(expected.test(message) && !message.includes(SECRET), message);
      return true;
    });
  }
  const clash = configFile({ globals: { tools: 1 }, mcpServers: { a: { command: 'x' } } });
  await rejects(loadConfig(clash), /"globals\.tools" has the name/);
});

const redacted = async (server, text) => redactor(credentialsOf(await load(server)))(text);

test('a credential is found wherever servers take one', async () => {
  const url = 'https://example.com/mcp';
  const basic = `Basic ${Buffer.from(`me:${SECRET}`).toString('base64')}`;
  for (const server of [
    { command: 'x', env: { ANYTHING: SECRET } },
    { command: 'x', env: { TOKEN_OF_ORG: SECRET } },
    { command: 'x', env: { API_KEY: ` ${SECRET}\n` } },
    { command: 'x', env: { DATABASE_URL: `postgres://me:${SECRET}@db/shop` } },
    { command: 'x', env: { DB: `Server=db;Password=${SECRET};` } },
    { command: 'x', env: { MCP_HEADERS: JSON.stringify({ Authorization: `Bearer ${SECRET}` }) } },
    { command: 'x', env: { HOOK_URL: `https://example.com/hooks/${SECRET}` } },
    { command: 'x', args: ['--api-key', SECRET] },
    { command: 'x', args: [`--accessToken=${SECRET}`] },
    { command: 'x', args: ['run', '-e', `GITHUB_TOKEN=${SECRET}`] },
    { command: 'x', args: [url, '--header', `Authorization: Bearer ${SECRET}`] },
    { command: 'x', args: [`postgresql://me:${SECRET}@db/shop`] },
    { command: 'x', args: [`--dsn=postgresql://me:${SECRET}@db/shop`] },
    { url: `${url}?k=${SECRET}` },
    { url: `${url}/${SECRET}` },
    { url, headers: { 'X-Custom': SECRET } },
    { url, headers: { Authorization: basic } },
    { url, headers: { Cookie: `theme=dark; sid=${SECRET}` } },
  ]) {
    deepStrictEqual(await redacted(server, `a ${SECRET} b`), 'a [redacted] b', JSON.stringify(server));
  }
  const short = { command: 'x', env: { PGPASSWORD: 'p@ss', PIN: '48151623' } };
  deepStrictEqual(await redacted(short, ['p@ss', 'p%40ss', 48151623]), Array(3).fill('[redacted]'));
});

test('plain settings stay in results', async () => {
  const env = {
    NODE_ENV: 'production',
    DEBUG: 'true',
    USE_TOKEN: 'false',
    WORKERS: '4',
    MEMORY_FILE_PATH: '/data/memory.json',
    TOKEN_FILE: '/run/token',
    AWS_REGION: 'eu-central-1',
    JIRA_URL: 'https://example.com/jira',
    ALLOWED: import.meta.dirname,
    TEAM: 'engineering',
  };
  const args = ['-y', '@scope/server-filesystem', '/data/documents', '--transport', 'stdio', '--max-tokens', '4096'];
  const text = [...Object.values(env), ...args].join(' ');
  deepStrictEqual(await redacted({ command: 'npx', args, env, notSecret: ['TEAM'] }, text), text);
  const headers = { Accept: 'application/json', 'Notion-Version': '2022-06-28', Authorization: `Bearer ${SECRET}` };
  const said = 'Bearer application/json 2022-06-28 https://example.com/v1/mcp?mode=readonly';
  deepStrictEqual(await redacted({ url: 'https://example.com/v1/mcp?mode=readonly', headers }, said), said);
});
