/** `fetch` and its classes. No rule is enforced here: the gateway in the host checks every request for itself. */
import { readDataUrl } from './fetch/data-url.js';
import { Exchange } from './fetch/exchange.js';
import { checkIntegrity } from './fetch/integrity.js';
import { HEADERS, PAYLOAD } from './fetch/message.js';
import { Payload } from './fetch/payload.js';
import { Request, type RequestInit, settingsOf, UNREAD_URL } from './fetch/request.js';
import { hasNoBody, Response, responseWith } from './fetch/response.js';

export { Headers } from './fetch/headers.js';
export { Request, Response };

export async function fetch(input: unknown, init?: RequestInit | null): Promise<Response> {
  const request = new Request(input, init, UNREAD_URL);
  const { url, method, redirect, signal, integrity } = settingsOf(request);
  const isData = /^\s*data:/i.test(url);
  if (!isData && !libraryHost.hasNetwork()) {
    const message = 'fetch needs the "network" option, such as { allow: ["api.example.com"] }, or the "tor" option';
    throw Object.assign(new TypeError(message), { code: 'GLOVEBOX_NO_NETWORK' });
  }
  if (signal?.aborted) throw signal.reason;
  const exchange = new Exchange(signal);
  const sent = [...request[HEADERS]].flat();
  const body = (await request[PAYLOAD]?.consume(false)) ?? null;

  const reply = isData ? readDataUrl(url) : await exchange.start(url, method, sent, body, redirect);
  const [status, statusText, headers, finalUrl, redirected, whole] = reply;

  const response = responseWith({ status, statusText, type: 'basic', url: finalUrl, redirected }, headers);
  if (method !== 'HEAD' && !hasNoBody(status)) response[PAYLOAD] = new Payload(whole ?? exchange);
  else if (whole === null) exchange.cancel();
  if (integrity) {
    const bytes = await response.bytes();
    checkIntegrity(bytes, integrity);
    response[PAYLOAD] &&= new Payload(bytes);
  }
  return response;
}
