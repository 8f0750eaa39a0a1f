/** Checks of the options that only programs take. */
import {
  callback,
  type Fields,
  integer,
  listOf,
  oneOf,
  record,
  recordOf,
  shape,
  text,
  textOrBytes,
} from '../../protocol/checks.js';

const mounts = listOf(
  shape(
    [
      ['host', text],
      ['guest', text],
    ],
    ['host', 'guest'],
  ),
);

export const PROGRAM_FIELDS: Fields = [
  ['stdin', textOrBytes],
  ['args', listOf(text)],
  ['env', recordOf(text)],
  ['cwd', text],
  ['files', recordOf(textOrBytes)],
  ['collect', listOf(text)],
  ['processLimit', integer(1, 32768)],
  ['diskLimit', integer(1, 65536)],
  ['onStdout', callback],
  ['onStderr', callback],
];

export const JAIL_FIELDS: Fields = [
  ['backend', oneOf('auto', 'bwrap', 'firejail')],
  [
    'fs',
    shape([
      ['roBind', mounts],
      ['rwBind', mounts],
    ]),
  ],
  ['languages', recordOf(record)],
];
