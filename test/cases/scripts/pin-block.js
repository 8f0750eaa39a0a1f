const block = Buffer.from('041234FFFFFFFFFF', 'hex').map((byte, i) => byte ^ Buffer.from('0000111111111111', 'hex')[i]);
const key = Buffer.from('0123456789ABCDEFFEDCBA9876543210', 'hex');
const cipher = crypto.createCipheriv('des-ede3', Buffer.concat([key, key.slice(0, 8)]), Buffer.alloc(0));
cipher.setAutoPadding(false);
let hex = cipher.update(block, 'binary', 'hex');
hex += cipher.final('hex');
const wrapped = crypto.publicEncrypt({ key: ocpvars.publicKey, oaepHash: 'sha256' }, key);
ocpReturn([hex.toUpperCase(), crypto.privateDecrypt({ key: ocpvars.privateKey, oaepHash: 'sha256' }, wrapped).equals(key)]);
