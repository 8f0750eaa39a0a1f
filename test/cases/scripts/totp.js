function base32(text) {
  var bits = '';
  for (var c of text) bits += 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'.indexOf(c).toString(2).padStart(5, '0');
  return Buffer.from(bits.match(/.{8}/g).map(b => parseInt(b, 2)));
}
const counter = Buffer.alloc(8);
counter.writeBigUInt64BE(BigInt(Math.floor(1798880400 / 30)));
const mac = crypto.createHmac('sha1', base32('JBSWY3DPEHPK3PXP')).update(counter).digest();
ocpReturn(String((mac.readUInt32BE(mac[mac.length - 1] & 15) & 0x7fffffff) % 1e6).padStart(6, '0'));
