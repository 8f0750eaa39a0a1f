/** The tools `write_file` and `read_file`. */
import { posix } from 'node:path';
import type { CallToolResult, McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { invalid, Refusal } from '../refusal.js';
import type { Runner } from '../runner.js';
import { MIB } from '../schemas.js';
import { listing, textAnswer } from './answer.js';
import { answerFailure } from './failure.js';
import { blobContent, fileContent, MAX_FILE_BYTES } from './file-content.js';
import { sessionName, toolInput } from './input.js';
import type { Offer } from './offer.js';
import { findEntry } from './snippet-fs.js';
import type { Workspace } from './workspace.js';
import type { Workspaces } from './workspaces.js';

const MAX_LISTED_ENTRIES = 200;

const place = {
  session: sessionName.min(1).describe('The same name as in run_code'),
  path: z.string().describe('From the working folder, such as data/sales.csv'),
};

const writeInput = toolInput({
  ...place,
  content: z.string(),
  encoding: z
    .preprocess((name) => (/^utf-?8$/i.test(String(name)) ? 'utf8' : name), z.enum(['utf8', 'base64']))
    .optional()
    .describe('Of content. Default: utf8'),
});

const readInput = toolInput({
  ...place,
  offset: z
    .int()
    .min(0)
    .optional()
    .describe(`Only for a file over ${MAX_FILE_BYTES / MIB} MiB: the byte to start from`),
});

function bytesOf({ content, encoding }: z.output<typeof writeInput>): Uint8Array {
  if (encoding !== 'base64') return Buffer.from(content);
  try {
    // Not `Buffer.from` alone, which skips what it cannot read and so would turn a mistake into other bytes.
    return Buffer.from(atob(content), 'latin1');
  } catch {
    throw invalid('content', 'is not base64');
  }
}

/** It names the file for the client. The resource comes whole, so there is nothing to fetch from it. */
function uriOf(session: string, absolutePath: string): string {
  const parts = [session, ...absolutePath.split('/').slice(1)];
  return `glovebox://sessions/${parts.map((part) => encodeURIComponent(part.toWellFormed())).join('/')}`;
}

async function readFile(workspace: Workspace, cwd: string, input: z.output<typeof readInput>): Promise<CallToolResult> {
  const { session, path, offset } = input;
  const files = await workspace.files();
  const entry = await findEntry(files, cwd, path);
  if (entry?.type === 'directory') {
    return textAnswer(listing(await files.list(path), MAX_LISTED_ENTRIES) || 'The folder is empty.');
  }
  // With no entry, the read below says what is wrong.
  const size = entry?.size ?? 0;
  if (size > MAX_FILE_BYTES && offset === undefined) {
    const advice = 'Look into it with run_code, or give offset 0 to take it out in parts.';
    const problem = `${path} has ${size} bytes, and an answer holds ${MAX_FILE_BYTES}.`;
    throw new Refusal('GLOVEBOX_TOO_LARGE', `${problem} ${advice}`);
  }
  const start = offset ?? 0;
  if (entry && start > size) throw invalid('offset', `is past the end of ${path}, which has ${size} bytes`);
  const bytes = await workspace.readPart(path, start);
  const end = start + bytes.length;
  const uri = uriOf(session, posix.resolve(cwd, path));
  if (start === 0 && end >= size) {
    return { content: [...textAnswer(`${path} (${end} bytes)`).content, fileContent(uri, path, bytes)] };
  }
  const said = `${path}: bytes ${start} to ${end} of ${size}.${end < size ? ` The next part is at offset ${end}.` : ''}`;
  return { content: [...textAnswer(said).content, blobContent(`${uri}?offset=${start}`, bytes)] };
}

export function addFileTools(server: McpServer, { config }: Runner, { cwd }: Offer, workspaces: Workspaces): void {
  const writeTool = {
    title: 'Write a file',
    description:
      'Saves a file in the working folder of a session, where run_code finds it. It makes the folders on the way, and ' +
      `replaces a file of that name. A call must be under ${config.requestLimit} bytes.`,
    // Only in a mount can it replace anything but the session's own files.
    annotations: { readOnlyHint: false, destructiveHint: !!config.sandbox.fs?.rwBind?.length, openWorldHint: false },
    inputSchema: writeInput,
  };
  server.registerTool('write_file', writeTool, async (input, { mcpReq: { signal } }) => {
    try {
      const bytes = bytesOf(input);
      const workspace = workspaces.open(input.session);
      return await workspace.call(signal, async () => {
        await workspace.write(input.path, bytes);
        return textAnswer(`Wrote ${input.path} (${bytes.length} bytes).`);
      });
    } catch (error) {
      return answerFailure(error);
    }
  });

  const readTool = {
    title: 'Read a file',
    description:
      'Gives a whole file from the working folder of a session: a picture as an image, and any other as a resource. ' +
      'For a folder, such as ".", it lists what is there. To see only part of a long file, use run_code.',
    annotations: { readOnlyHint: true, openWorldHint: false },
    inputSchema: readInput,
  };
  server.registerTool('read_file', readTool, async (input, { mcpReq: { signal } }) => {
    try {
      const workspace = workspaces.existing(input.session);
      return await workspace.call(signal, () => readFile(workspace, cwd, input));
    } catch (error) {
      return answerFailure(error);
    }
  });
}
