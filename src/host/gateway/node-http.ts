/** An `import` of node:http reads all of its exports, and `WebSocket` then holds up the host while undici loads. */
export const http: typeof import('node:http') = process.getBuiltinModule('node:http');
