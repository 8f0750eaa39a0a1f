/** Buffer's `readUInt16BE`, `writeDoubleLE` and the rest. */
import { coded, integer, invalidType, outOfRange } from '../shared/errors.js';

type Method = (this: Uint8Array, ...args: never[]) => unknown;

function checkOffset(bytes: Uint8Array, offset: unknown, size: number): number {
  if (bytes.length < size && Number.isInteger(offset)) {
    throw coded(new RangeError('Attempt to access memory outside buffer bounds'), 'ERR_BUFFER_OUT_OF_BOUNDS');
  }
  return integer(offset, 'offset', 0, bytes.length - size);
}

function readInteger(bytes: Uint8Array, offset: unknown, size: number, signed: boolean, little: boolean): number {
  const start = checkOffset(bytes, offset, size);
  let value = 0;
  for (let i = 0; i < size; i++) value = value * 256 + (bytes[start + (little ? size - 1 - i : i)] as number);
  return signed && value >= 256 ** size / 2 ? value - 256 ** size : value;
}

function writeInteger(
  bytes: Uint8Array,
  given: number,
  offset: unknown,
  size: number,
  signed: boolean,
  little: boolean,
): number {
  if (size === 1 && typeof offset !== 'number') throw invalidType('offset', 'of type number', offset);
  const min = signed ? -(256 ** size) / 2 : 0;
  const max = min + 256 ** size - 1;
  if (+given < min || +given > max) throw outOfRange('value', `>= ${min} and <= ${max}`, given);
  const start = checkOffset(bytes, offset, size);
  let value = Math.trunc(given);
  for (let i = 0; i < size; i++, value = Math.floor(value / 256)) bytes[start + (little ? i : size - 1 - i)] = value;
  return start + size;
}

/** Those that a DataView converts. */
type Wide = 'Float32' | 'Float64' | 'BigInt64' | 'BigUint64';

const viewAt = (bytes: Uint8Array, offset: unknown, size: number): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset + checkOffset(bytes, offset, size), size);

function checkBigInt(value: unknown, signed: boolean): void {
  if (typeof value !== 'bigint') throw invalidType('value', 'of type bigint', value);
  if (value === (signed ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value))) return;
  throw outOfRange('value', signed ? '>= -(2n ** 63n) and < 2n ** 63n' : '>= 0n and < 2n ** 64n', `${value}n`);
}

const read = (size: number, signed: boolean, little: boolean): Method =>
  function (offset = 0) {
    return readInteger(this, offset, size, signed, little);
  };

const write = (size: number, signed: boolean, little: boolean): Method =>
  function (value: number, offset = 0) {
    return writeInteger(this, value, offset, size, signed, little);
  };

const readSized = (signed: boolean, little: boolean): Method =>
  function (offset: unknown, size: unknown) {
    if (offset === undefined) throw invalidType('offset', 'of type number', offset);
    return readInteger(this, offset, integer(size, 'byteLength', 1, 6), signed, little);
  };

const writeSized = (signed: boolean, little: boolean): Method =>
  function (value: number, offset: unknown, size: unknown) {
    return writeInteger(this, value, offset, integer(size, 'byteLength', 1, 6), signed, little);
  };

const readWide = (type: Wide, size: number, little: boolean): Method =>
  function (offset = 0) {
    return viewAt(this, offset, size)[`get${type}`](0, little);
  };

const writeWide = (type: Wide, size: number, little: boolean): Method =>
  function (value: never, offset: number = 0) {
    if (type === 'BigInt64' || type === 'BigUint64') checkBigInt(value, type === 'BigInt64');
    viewAt(this, offset, size)[`set${type}`](0, value, little);
    return offset + size;
  };

/** A literal, since this runs in each run that uses Buffer and should not have to build the names. */
export const NUMBER_METHODS = {
  readInt8: read(1, true, false),
  readInt16BE: read(2, true, false),
  readInt32BE: read(4, true, false),
  readIntBE: readSized(true, false),
  readBigInt64BE: readWide('BigInt64', 8, false),
  readInt16LE: read(2, true, true),
  readInt32LE: read(4, true, true),
  readIntLE: readSized(true, true),
  readBigInt64LE: readWide('BigInt64', 8, true),
  readUInt8: read(1, false, false),
  readUInt16BE: read(2, false, false),
  readUInt32BE: read(4, false, false),
  readUIntBE: readSized(false, false),
  readBigUInt64BE: readWide('BigUint64', 8, false),
  readUInt16LE: read(2, false, true),
  readUInt32LE: read(4, false, true),
  readUIntLE: readSized(false, true),
  readBigUInt64LE: readWide('BigUint64', 8, true),
  readUint8: read(1, false, false),
  readUint16BE: read(2, false, false),
  readUint32BE: read(4, false, false),
  readUintBE: readSized(false, false),
  readBigUint64BE: readWide('BigUint64', 8, false),
  readUint16LE: read(2, false, true),
  readUint32LE: read(4, false, true),
  readUintLE: readSized(false, true),
  readBigUint64LE: readWide('BigUint64', 8, true),
  readFloatBE: readWide('Float32', 4, false),
  readFloatLE: readWide('Float32', 4, true),
  readDoubleBE: readWide('Float64', 8, false),
  readDoubleLE: readWide('Float64', 8, true),
  writeInt8: write(1, true, false),
  writeInt16BE: write(2, true, false),
  writeInt32BE: write(4, true, false),
  writeIntBE: writeSized(true, false),
  writeBigInt64BE: writeWide('BigInt64', 8, false),
  writeInt16LE: write(2, true, true),
  writeInt32LE: write(4, true, true),
  writeIntLE: writeSized(true, true),
  writeBigInt64LE: writeWide('BigInt64', 8, true),
  writeUInt8: write(1, false, false),
  writeUInt16BE: write(2, false, false),
  writeUInt32BE: write(4, false, false),
  writeUIntBE: writeSized(false, false),
  writeBigUInt64BE: writeWide('BigUint64', 8, false),
  writeUInt16LE: write(2, false, true),
  writeUInt32LE: write(4, false, true),
  writeUIntLE: writeSized(false, true),
  writeBigUInt64LE: writeWide('BigUint64', 8, true),
  writeUint8: write(1, false, false),
  writeUint16BE: write(2, false, false),
  writeUint32BE: write(4, false, false),
  writeUintBE: writeSized(false, false),
  writeBigUint64BE: writeWide('BigUint64', 8, false),
  writeUint16LE: write(2, false, true),
  writeUint32LE: write(4, false, true),
  writeUintLE: writeSized(false, true),
  writeBigUint64LE: writeWide('BigUint64', 8, true),
  writeFloatBE: writeWide('Float32', 4, false),
  writeFloatLE: writeWide('Float32', 4, true),
  writeDoubleBE: writeWide('Float64', 8, false),
  writeDoubleLE: writeWide('Float64', 8, true),
};
