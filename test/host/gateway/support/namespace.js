// Moves a test file into network and mount namespaces of its own. Only loopback exists there, names come from a hosts
// file of the test's, and the system's certificates are one test authority.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { networkInterfaces, tmpdir } from 'node:os';
import { join } from 'node:path';

const SET_UP = `
  set -e
  ip link set lo up
  echo 0 > /proc/sys/net/ipv4/ip_unprivileged_port_start
  mount --bind "$0/hosts" /etc/hosts
  mount --bind "$0/resolv.conf" /etc/resolv.conf
  mount --bind "$0/authority.crt" /etc/ssl/certs/ca-certificates.crt
  exec setpriv --ambient-caps=-all --inh-caps=-all "$@"`;

function issue(folder, name, ...options) {
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
  const certificate = ['-x509', '-days', '2', '-subj', `/CN=${name}`, '-out', `${name}.crt`];
  execFileSync('openssl', ['req', ...key, ...certificate, ...options], { cwd: folder, stdio: 'pipe' });
}

function prepare(localNames) {
  const folder = mkdtempSync(join(tmpdir(), 'glovebox-net-'));
  chmodSync(folder, 0o755);
  writeFileSync(join(folder, 'hosts'), `127.0.0.1 localhost ${localNames.join(' ')}\n`);
  writeFileSync(join(folder, 'resolv.conf'), 'nameserver 127.0.0.1\noptions timeout:1 attempts:1\n');
  const names = ['-addext', 'subjectAltName=DNS:site.test,DNS:*.site.test,IP:127.0.0.1'];
  const signed = ['-CA', 'authority.crt', '-CAkey', 'authority.key', '-addext', 'basicConstraints=CA:FALSE'];
  issue(folder, 'authority', '-addext', 'keyUsage=keyCertSign');
  issue(folder, 'trusted', ...names, ...signed);
  issue(folder, 'selfSigned', ...names);
  return folder;
}

/**
 * Call it before any test is declared. Outside, it runs the file again inside and exits as that does.
 * Inside, it returns two TLS identities for site.test, its subdomains and 127.0.0.1.
 */
export function enterNamespace({ localNames = [] } = {}) {
  const inside = process.env.GLOVEBOX_TEST_NAMESPACE;
  if (inside) {
    assert.deepEqual(Object.keys(networkInterfaces()), ['lo']);
    const read = (file) => readFileSync(join(inside, file));
    const identity = (name) => ({ key: read(`${name}.key`), cert: read(`${name}.crt`) });
    return { trusted: identity('trusted'), selfSigned: identity('selfSigned') };
  }
  const folder = prepare(localNames);
  const asUser = process.getuid() === 0 ? [] : ['--map-current-user', '--keep-caps'];
  const again = [process.execPath, ...process.execArgv, process.argv[1]];
  const { status, error } = spawnSync(
    'unshare',
    [...asUser, '--net', '--mount', 'sh', '-c', SET_UP, folder, ...again],
    {
      stdio: 'inherit',
      env: {
        ...process.env,
        PATH: `${process.env.PATH}:/usr/sbin:/sbin`,
        GLOVEBOX_TEST_NAMESPACE: folder,
        NODE_EXTRA_CA_CERTS: join(folder, 'authority.crt'),
      },
    },
  );
  rmSync(folder, { recursive: true });
  if (error) throw error;
  process.exit(status ?? 1);
}
