(async () => {
  const bytes = text => new TextEncoder().encode(text);
  const hex = buffer => [...new Uint8Array(buffer)].map(b => b.toString(16).padStart(2, '0')).join('');
  const key = await crypto.subtle.importKey('raw', bytes('secret'), { name: 'HMAC', hash: { name: 'SHA-256' } }, false, ['sign', 'verify']);
  const mac = await crypto.subtle.sign('HMAC', key, bytes('body'));
  const refusal = promise => promise.catch(error => error.name);
  ocpReturn([
    hex(await crypto.webcrypto.subtle.digest('SHA-1', bytes('body'))), hex(mac), key.type, key.algorithm.hash.name,
    await crypto.subtle.verify({ name: 'HMAC' }, key, mac, bytes('body')), await crypto.subtle.verify('HMAC', key, mac.slice(1), bytes('body')),
    await refusal(crypto.subtle.digest('MD5', bytes(''))), await refusal(crypto.subtle.digest('SHA-256', 'text')),
  ]);
})();
