const url = new URL('HTTPS://Api.Example:443/v1/../v2/straße?b=2&a=x+y&a=%7E#top');
url.searchParams.set('oauth_nonce', "n!*'()");
url.searchParams.sort();
const escape = s => encodeURIComponent(s).replace(/[!'()*]/g, c => '%' + c.charCodeAt(0).toString(16).toUpperCase());
const base = ['GET', url.origin + url.pathname, [...url.searchParams].map(pair => pair.map(escape).join('=')).join('&')];
const signature = crypto.createHmac('sha1', new TextEncoder().encode('key&')).update(base.map(escape).join('&')).digest();
ocpReturn({ url: String(url), query: Object.fromEntries(url.searchParams), signature: btoa(String.fromCharCode(...signature)) });
