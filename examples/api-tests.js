// An API client whose users write checks on a response, in the style of Postman. A prelude gives them `pm`.
import { blocking, Sandbox } from 'glovebox';

const variables = new Map([['state', 'paid']]);

const sandbox = new Sandbox({
  filename: 'checks.js',
  // The store is asynchronous here, but users expect `pm.variables.get` to give a value.
  globals: { readVariable: blocking(async (name) => variables.get(name)) },
  // `pm.test` takes a callback, which could not cross to a host function. So it is built inside the guest.
  prelude: `
    const assert = require('assert');
    globalThis.pm = {
      response: { code: params.status, json: () => JSON.parse(params.body) },
      variables: { get: readVariable },
      expect: (actual) => ({ toEqual: (expected) => assert.deepStrictEqual(actual, expected) }),
      test(name, check) {
        try {
          check();
          console.log('pass', name);
        } catch (error) {
          console.log('fail', name + ':', error.stack.match(/^ {4}(at .*)/m)[1]);
        }
      },
    };`,
});

const { logs, hostCalls } = await sandbox.run({
  params: { status: 200, body: '{ "state": "open" }' },
  code: `
    pm.test('the status is 200', () => pm.expect(pm.response.code).toEqual(200));
    pm.test('the order is paid', () => {
      pm.expect(pm.response.json().state).toEqual(pm.variables.get('state'));
    });`,
});
for (const { text } of logs) console.log(text);
console.log(`${hostCalls} host call`);

await sandbox.close();
