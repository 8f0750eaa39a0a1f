const bytes = Uint8Array.from(atob('wevd7uHt5PHv8g=='), c => c.charCodeAt(0));
const saved = JSON.parse(JSON.stringify({ raw: Buffer.from('\ufeffid;név\r\n1;Éva', 'utf16le') }));
const header = Buffer.from(saved.raw);
({
  greek: new TextDecoder('iso-8859-7').decode(bytes),
  rows: new TextDecoder('utf-16le').decode(header).split('\r\n'),
  lineEnd: header.indexOf('\r\n', 0, 'utf16le'),
  length: Buffer.byteLength('Ελλάδα'),
  id: crypto.createHash('md5').update('6ba7b8109dad11d1', 'hex').update('name').digest('hex').replace(/^(.{8})(.{4})/, '$1-$2-'),
});
