// A real Tor network on loopback: three authorities that are also exits, and one client. It knows no other relay.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { networkInterfaces, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';

const SOCKS_PORT = 19050;
const CONTROL_PORT = 19051;
const READY_MS = 240_000;

const COMMON = `
TestingTorNetwork 1
AssumeReachable 1
ShutdownWaitLength 0
DisableDebuggerAttachment 0
ServerDNSResolvConfFile /dev/null
ServerDNSDetectHijacking 0
ServerDNSTestAddresses
PathsNeededToBuildCircuits 0.25
__OwningControllerProcess ${process.pid}`;

const AUTHORITY = `
AuthoritativeDirectory 1
V3AuthoritativeDirectory 1
ContactInfo nobody@site.test
Address 127.0.0.1
SocksPort 0
ExitRelay 1
ExitPolicyRejectPrivate 0
ExitPolicy accept 127.0.0.0/8:*
ExitPolicy accept *:*
TestingDirAuthVoteExit *
TestingDirAuthVoteGuard *
TestingV3AuthInitialVotingInterval 5
TestingV3AuthInitialVoteDelay 2
TestingV3AuthInitialDistDelay 2
V3AuthVotingInterval 20
V3AuthVoteDelay 4
V3AuthDistDelay 4`;

/** Arguments that keep Tor from reading the machine's configuration. */
const only = (torrc) => ['--defaults-torrc', '/dev/null', '-f', torrc];

async function run(command, args, input = '') {
  const running = promisify(execFile)(command, args);
  running.child.stdin.on('error', () => {}).end(input);
  await running;
}

/** Makes an authority's keys. Returns its configuration, and the line by which the others know it. */
async function authority(root, index) {
  const [name, orPort, dirPort] = [`authority${index}`, 15000 + index, 17000 + index];
  const folder = join(root, name);
  const key = (file) => join(folder, 'keys', `authority_${file}`);
  mkdirSync(join(folder, 'keys'), { recursive: true, mode: 0o700 });
  const files = ['-i', key('identity_key'), '-s', key('signing_key'), '-c', key('certificate')];
  await run('tor-gencert', ['--create-identity-key', '--passphrase-fd', '0', ...files], '\n');

  const own = `DataDirectory ${folder}\nNickname ${name}\nORPort 127.0.0.1:${orPort}`;
  const torrc = join(folder, 'torrc');
  writeFileSync(torrc, `${own}\nDisableNetwork 1\nDirAuthority 127.0.0.1:1 ${'0'.repeat(39)}1\n`);
  await run('tor', [...only(torrc), '--quiet', '--list-fingerprint']);

  const fingerprint = readFileSync(join(folder, 'fingerprint'), 'utf8').trim().split(' ')[1];
  const identity = /^fingerprint (\w+)/m.exec(readFileSync(key('certificate'), 'utf8'))[1];
  return {
    torrc,
    config: `${own}\nDirPort 127.0.0.1:${dirPort}${AUTHORITY}`,
    line: `DirAuthority ${name} orport=${orPort} no-v2 v3ident=${identity} 127.0.0.1:${dirPort} ${fingerprint}`,
  };
}

function bootstrapped(client, all) {
  const log = [];
  return new Promise((resolve, reject) => {
    const fail = (why) => reject(new Error(`${why}\n${log.slice(-40).join('\n')}`));
    setTimeout(fail, READY_MS, 'The private Tor network did not start').unref();
    for (const child of all) {
      child.on('error', reject).on('exit', () => fail('Tor exited'));
      createInterface(child.stdout).on('line', (line) => {
        log.push(`${child.pid} ${line}`);
        if (child === client && line.includes('Bootstrapped 100%')) resolve();
      });
    }
  });
}

/** Fills a list with `{ target, circuit }` for each stream that the client carries, as its control port reports. */
async function watchStreams() {
  const streams = [];
  const control = connect(CONTROL_PORT, '127.0.0.1').on('error', () => {});
  control.write('AUTHENTICATE\r\nSETEVENTS STREAM\r\n');
  await once(control, 'data');
  createInterface(control).on('line', (line) => {
    const [, circuit, target] = /^650 STREAM \d+ SUCCEEDED (\d+) (\S+)/.exec(line) ?? [];
    if (circuit) streams.push({ target, circuit });
  });
  return streams;
}

/** Only Tor's client knows `names`, which it maps to loopback. */
export async function startPrivateTor(names) {
  assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'Tor starts only where there is nothing but loopback');
  const root = mkdtempSync(join(tmpdir(), 'glovebox-tor-'));
  const authorities = await Promise.all([0, 1, 2].map((index) => authority(root, index)));
  const clientConfig = [
    `DataDirectory ${join(root, 'client')}`,
    // With this flag, a client that offers to go without credentials shares its circuits.
    `SocksPort 127.0.0.1:${SOCKS_PORT} PreferSOCKSNoAuth`,
    `ControlPort 127.0.0.1:${CONTROL_PORT}`,
    ...names.map((name) => `MapAddress ${name} 127.0.0.1`),
  ];
  const nodes = [...authorities, { torrc: join(root, 'torrc'), config: clientConfig.join('\n') }];
  const children = nodes.map(({ torrc, config }) => {
    writeFileSync(torrc, [COMMON, ...authorities.map(({ line }) => line), config, ''].join('\n'));
    return spawn('tor', only(torrc), { stdio: ['ignore', 'pipe', 'inherit'] });
  });

  async function stop() {
    const running = children.filter((child) => child.kill('SIGKILL'));
    await Promise.all(running.map((child) => once(child, 'exit')));
    rmSync(root, { recursive: true, force: true });
  }

  try {
    await bootstrapped(children.at(-1), children);
    const exitPids = children.slice(0, -1).map(({ pid }) => pid);
    return { port: SOCKS_PORT, exitPids, streams: await watchStreams(), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
