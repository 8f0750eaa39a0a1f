/** Runs sucrase, which keeps every line where it is. Its source map says how the columns moved. */
import { decode } from '@jridgewell/sourcemap-codec';
import { type Transform, transform } from 'sucrase';
import type { Shift } from '../../../protocol/turns.js';
import type { Fault } from './compiled.js';
import { faultOf } from './parse.js';

export function transformed(
  source: string,
  name: Transform,
  keepUnusedImports = false,
): { code: string; shifts: Shift[] } | Fault {
  let result: ReturnType<typeof transform>;
  try {
    result = transform(source, {
      transforms: [name],
      keepUnusedImports,
      disableESTransforms: true,
      filePath: 'source',
      sourceMapOptions: { compiledFilename: 'compiled' },
    });
  } catch (thrown) {
    // Its columns count from 1 already.
    const fault = faultOf(thrown, 0);
    return { ...fault, message: fault.message.replace(/^Error transforming source: /, '') };
  }
  const shifts: Shift[] = [];
  for (const [index, segments] of decode(result.sourceMap?.mappings ?? '').entries()) {
    let moved = 0;
    for (const [compiledColumn, , , authorsColumn] of segments) {
      if (authorsColumn === undefined || compiledColumn - authorsColumn === moved) continue;
      const length = compiledColumn - authorsColumn - moved;
      shifts.push([index + 1, length > 0 ? authorsColumn + 1 : compiledColumn - moved, length]);
      moved += length;
    }
  }
  return { code: result.code, shifts };
}
