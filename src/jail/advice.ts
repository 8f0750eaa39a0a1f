/** Why there is no jail on this host, and what to do about it. */
import { readFileSync } from 'node:fs';
import { GloveboxError } from '../protocol/errors.js';
import type { Lack } from '../protocol/types.js';

/** A file's text, or undefined if the host has no such file. */
type ReadHost = (path: string) => string | undefined;

const readHost: ReadHost = (path) => {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch {
    return undefined;
  }
};

export const NOT_LINUX: Lack = {
  what: 'Programs need Linux on x64 or arm64',
  fix: 'Use a Linux virtual machine or WSL 2. Snippets work here.',
};

export const notInstalled = (program: string, debianPackage: string): Lack => ({
  what: `${program} is not installed`,
  fix: `Install it: sudo apt-get install ${debianPackage}`,
});

const SETTINGS: Array<[name: string, refusing: string, allowing: string, why: string]> = [
  ['kernel.apparmor_restrict_unprivileged_userns', '1', '0', "Ubuntu's AppArmor rule refuses user namespaces"],
  ['kernel.unprivileged_userns_clone', '0', '1', 'User namespaces are kept for root'],
  ['user.max_user_namespaces', '0', '15000', 'User namespaces are switched off'],
];

const VERSIONS =
  'The jail needs Linux 5.14 with user namespaces, Python 3.9 with ctypes, and bubblewrap 0.5 or firejail 0.9.72.';

/** Reasons that name their own cause, whatever the host's settings. */
const FIXES: Array<[said: RegExp, fix: string]> = [
  [/cannot be ID-mapped/, 'Open that path to the user with chmod or chown, or run as an ordinary user.'],
  [/no jail was made/, 'firejail does not work inside another sandbox or a container. Use bubblewrap there.'],
  [/is hidden by firejail/, 'Use bubblewrap, or move that folder.'],
  [/firejail-users/, 'Add this user to /etc/firejail/firejail.users. firejail never runs for nobody.'],
  [/Unexpected capabilities/, 'Start the host with no capabilities, or install setpriv, from util-linux.'],
  [/setuid/, 'bubblewrap must not be setuid: sudo chmod u-s /usr/bin/bwrap'],
  [/Unknown option|invalid \S+ command line option/, VERSIONS],
  [
    /(Can't (create|mkdir)|Errno 30).*Read-only file system/,
    "Inside a read-only folder, a mount's guest path must already exist.",
  ],
  [/EMFILE|ENFILE|Too many open files/, 'The host has no descriptor to spare. Close some, or raise `ulimit -n`.'],
  [/No such file|ENOENT/, 'Check that the path still exists.'],
];

/** `said` is what the back end or the launcher gave as its reason. */
export function fixFor(said: string, read: ReadHost = readHost): string {
  const known = FIXES.find(([pattern]) => pattern.test(said));
  if (known) return known[1];
  for (const [name, refusing, allowing, why] of SETTINGS) {
    if (read(`/proc/sys/${name.replace('.', '/')}`) !== refusing) continue;
    return `${why}. Allow them: sudo sysctl -w ${name}=${allowing}`;
  }
  if (read('/.dockerenv') !== undefined || read('/run/.containerenv') !== undefined) {
    return (
      "Docker's default profile refuses user namespaces and a new /proc. Start the container as a user other than " +
      'root, with --security-opt seccomp=unconfined --security-opt apparmor=unconfined ' +
      '--security-opt systempaths=unconfined'
    );
  }
  return VERSIONS;
}

export const refused = (backend: string, said: string): Lack => ({
  what: `${backend} could not make a jail: ${said}`,
  fix: fixFor(said),
});

/** The error that refuses a program. Its `cause` is the list of lacks. */
export const noJail = (lacks: Lack[]): GloveboxError =>
  new GloveboxError('GLOVEBOX_NO_JAIL', lacks.map(({ what, fix }) => `${what}. ${fix}`).join('\n'), { cause: lacks });

/** For a Node that does not take sockets from the launcher. Programs still run there, each from a cold start. */
export const unknownNode = (): Lack => ({
  what: `Node ${process.versions.node} passes sockets between processes in a form that Glovebox does not know, so a program cannot have a network`,
  fix: 'Upgrade Glovebox, or use an earlier Node.',
});
