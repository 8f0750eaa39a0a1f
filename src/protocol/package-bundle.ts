/**
 * An npm package as it crosses to a worker and is kept on disk: one text, which is an index as a line of JSON and then
 * the sources of its files. A worker compiles a file as it does any module, when a guest first asks for it.
 */

export interface BundledFile {
  /** Where it lies, as the name of the package and a path. */
  path: string;
  /** Each name that it imports → `package/#N` for file N of the same bundle. Any other name is looked up as it is. */
  imports: Record<string, string>;
  source: string;
  /** It is CommonJS that the bundler wrote, so it needs no parsing. */
  isGenerated?: boolean;
}

export interface Bundle {
  /** What follows the package's name in an import (`''`, `/locale/de`) → the number of a file. */
  subpaths: Record<string, number>;
  files: BundledFile[];
}

interface Index extends Pick<Bundle, 'subpaths'> {
  files: (Omit<BundledFile, 'source'> & { length: number })[];
}

export const fileName = (packageName: string, file: number): string => `${packageName}/#${file}`;

/** `@scope/name` or `name`, without any subpath. */
export const packageNameOf = (specifier: string): string =>
  specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');

export function writeBundle({ subpaths, files }: Bundle): string {
  const index: Index = { subpaths, files: files.map(({ source, ...file }) => ({ ...file, length: source.length })) };
  return `${JSON.stringify(index)}\n${files.map(({ source }) => source).join('')}`;
}

export function readBundle(text: string): Bundle {
  let end = text.indexOf('\n') + 1;
  const { subpaths, files } = JSON.parse(text.slice(0, end)) as Index;
  return {
    subpaths,
    files: files.map(({ length, ...file }) => {
      end += length;
      return { ...file, source: text.slice(end - length, end) };
    }),
  };
}
