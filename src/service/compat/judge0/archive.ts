/** Unpacks `additional_files`, in memory. */
import { promisify } from 'node:util';
import { type Entry, fromBuffer, type Options, type ZipFile } from 'yauzl';

export const MAX_EXTRACT_KB = 10_240;
const MAX_ENTRIES = 1000;

const open = promisify<Buffer, Options, ZipFile>(fromBuffer);

/** Rejects with a message for the client. yauzl refuses a name that leads out, and a file larger than it claims to be. */
export async function unzip(base64: string | null): Promise<[name: string, data: Uint8Array][]> {
  if (!base64) return [];
  const zip = await open(Buffer.from(base64, 'base64'), {});
  if (zip.entryCount > MAX_ENTRIES) throw new Error(`it has more than ${MAX_ENTRIES} entries`);
  const entries: Entry[] = [];
  await new Promise((resolve, reject) =>
    zip
      .on('entry', (entry) => entries.push(entry))
      .on('end', resolve)
      .on('error', reject),
  );
  if (entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0) > MAX_EXTRACT_KB * 1024) {
    throw new Error(`it holds more than ${MAX_EXTRACT_KB} KB`);
  }
  const read = promisify<Entry, NodeJS.ReadableStream>(zip.openReadStream.bind(zip));
  const files: [string, Uint8Array][] = [];
  // macOS adds a shadow of each file, which a compiler would take for a source.
  for (const entry of entries.filter(({ fileName }) => !/\/$|^__MACOSX\//.test(fileName))) {
    const chunks: Buffer[] = [];
    for await (const chunk of await read(entry)) chunks.push(chunk as Buffer);
    // Info-ZIP writes UTF-8 names without the flag that says so.
    files.push([entry.fileNameRaw.toString().replaceAll('\\', '/'), Buffer.concat(chunks)]);
  }
  return files;
}
