// The least of Node that lets jsonwebtoken sign with a secret in a bare isolate. The host computes the HMAC.
globalThis.Buffer = require('buffer/').Buffer;

class KeyObject {
  type = 'secret';

  constructor(bytes) {
    this.text = bytes.toString();
  }

  export() {}
}

module.exports = {
  KeyObject,
  createSecretKey: (bytes) => new KeyObject(bytes),
  createPublicKey() {},
  createPrivateKey() {
    throw new Error('Not a private key');
  },
  createHmac: (name, key) => ({
    update(text) {
      this.text = text;
      return this;
    },
    digest(encoding) {
      return hostHmac(name, key.text ?? key, this.text, encoding);
    },
  }),
  format: (template, ...values) => template.replace(/%s/g, () => values.shift()),
  inherits() {},
  satisfies: () => true,
};
