/** QuickJS's text is UTF-8 in which a lone surrogate takes three bytes, where Node would write U+FFFD. */

const LONE_SURROGATES = /\p{Surrogate}/gu;

/** `length` is the text's `Buffer.byteLength`, which is the same for both spellings. */
export function writeText(bytes: Buffer, text: string, address: number, length: number): void {
  bytes.write(text, address, length);
  if (length === text.length || text.isWellFormed()) return;
  let at = address;
  let from = 0;
  for (const { index } of text.matchAll(LONE_SURROGATES)) {
    at += Buffer.byteLength(text.slice(from, index));
    const unit = text.charCodeAt(index);
    bytes[at++] = 0xed;
    bytes[at++] = 0x80 | ((unit >> 6) & 63);
    bytes[at++] = 0x80 | (unit & 63);
    from = index + 1;
  }
}

export function readText(bytes: Buffer, address: number, length: number): string {
  const plain = bytes.toString('utf8', address, address + length);
  if (!plain.includes('\ufffd')) return plain;
  const own = bytes.subarray(address, address + length);
  let text = '';
  let from = 0;
  for (let at = own.indexOf(0xed); at >= 0; at = own.indexOf(0xed, at + 3)) {
    const unit = 0xd000 | (((own[at + 1] ?? 0) & 63) << 6) | ((own[at + 2] ?? 0) & 63);
    text += own.toString('utf8', from, at) + String.fromCharCode(unit);
    from = at + 3;
  }
  return text + own.toString('utf8', from);
}
