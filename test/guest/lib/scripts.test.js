// Model-written scripts in the style of miniApps, against the same scripts in this Node with the real packages.
import assert from 'node:assert/strict';
import crypto from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { createContext, runInContext } from 'node:vm';
import { XMLParser } from 'fast-xml-parser';
import jwt from 'jsonwebtoken';
import { patientSandbox, require, run } from './support/compare.js';

const FOLDER = new URL('../../cases/scripts/', import.meta.url);
const ocpvars = crypto.generateKeyPairSync('rsa', {
  modulusLength: 2048,
  publicKeyEncoding: { type: 'spki', format: 'pem' },
  privateKeyEncoding: { type: 'pkcs1', format: 'pem' },
});

async function inNode(code) {
  const returned = [];
  const context = createContext({
    ...{ require, crypto, Buffer, URL, URLSearchParams, TextEncoder, TextDecoder, atob, btoa, ocpvars },
    ocpReturn: (value) => void returned.push(value),
    parseXML: (xml, options) => new XMLParser({ ...options, processEntities: false }).parse(xml),
    signJwt: (...args) => jwt.sign(...structuredClone(args)),
  });
  const completion = await runInContext(code, context);
  return structuredClone(returned.length > 0 ? returned.at(-1) : completion);
}

const sandbox = patientSandbox({ preset: 'miniapps' });

for (const file of readdirSync(FOLDER)) {
  test(file, async () => {
    const code = readFileSync(new URL(file, FOLDER), 'utf8');
    assert.deepEqual(await run(sandbox, code, { ocpvars }), await inNode(code));
  });
}
