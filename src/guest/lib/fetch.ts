/** `fetch` and its classes. No rule is enforced here: the gateway in the host checks every request for itself. */
import { Exchange } from './fetch/exchange.js';
import { HEADERS, PAYLOAD } from './fetch/message.js';
import { Payload } from './fetch/payload.js';
import { GIVEN, Request, type RequestInit } from './fetch/request.js';
import { hasNoBody, Response } from './fetch/response.js';

export { Headers } from './fetch/headers.js';
export { Request, Response };

export async function fetch(input: unknown, init?: RequestInit | null): Promise<Response> {
  if (!kernel.hasNetwork()) {
    const message = 'fetch needs the "network" option, such as { allow: ["api.example.com"] }, or the "tor" option';
    throw Object.assign(new TypeError(message), { code: 'GLOVEBOX_NO_NETWORK' });
  }
  const request = new Request(input, init);
  const { method, redirect } = request;
  const { url, signal } = request[GIVEN];
  const exchange = new Exchange(signal);
  const sent = [...request[HEADERS]].flat();
  const body = (await request[PAYLOAD]?.consume(false)) ?? null;

  const reply = await exchange.start(url, method, sent, body, redirect);
  const [status, statusText, headers, finalUrl, redirected, whole] = reply;

  const response = new Response();
  response.status = status;
  response.statusText = statusText;
  response.type = 'basic';
  response.url = finalUrl;
  response.redirected = redirected;
  response[HEADERS] = headers;
  if (method === 'HEAD' || hasNoBody(status)) exchange.cancel();
  else response[PAYLOAD] = new Payload(whole ?? exchange);
  return response;
}
