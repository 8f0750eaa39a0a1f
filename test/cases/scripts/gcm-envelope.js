const { createCipheriv, createDecipheriv, pbkdf2Sync, randomBytes } = require('crypto');
const key = pbkdf2Sync('pass', 'salt', 10000, 32, 'sha512'), iv = randomBytes(12);
const cipher = createCipheriv('aes-256-gcm', key, iv, { authTagLength: 16 });
const packed = Buffer.concat([iv, cipher.update('Καλημέρα', 'utf-8'), cipher.final(), cipher.getAuthTag()]).toString('base64');
function open(text) {
  const raw = Buffer.from(text, 'base64');
  const decipher = createDecipheriv('aes-256-gcm', key, raw.slice(0, 12));
  decipher.setAuthTag(raw.subarray(-16));
  try { return decipher.update(raw.slice(12, -16), null, 'utf8') + decipher.final('utf8'); } catch (e) { return e.message; }
}
ocpReturn([open(packed), open(packed.slice(4)), key.toString('hex')]);
