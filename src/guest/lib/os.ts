/** The module `os`: its constants, which are those of Linux on every host, as the rules of `path` are. */
import unenv from 'untyped/unenv/node/os';
import { needingNode } from './shared/needs-node.js';

export default {
  ...needingNode(
    'os',
    'arch availableParallelism cpus freemem getPriority homedir hostname loadavg machine networkInterfaces platform ' +
      'release setPriority tmpdir totalmem type uptime userInfo version',
  ),
  EOL: '\n',
  devNull: '/dev/null',
  constants: unenv.constants,
  /** Any typed array shows this already. */
  endianness: (): string => (new Uint8Array(Uint16Array.of(1).buffer)[0] === 1 ? 'LE' : 'BE'),
};
