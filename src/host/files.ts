/** The package's dist/ folder. Undefined in a CommonJS bundle, which has no URL. */
export function distFolder(): URL | undefined {
  const here: string | undefined = import.meta.url;
  return here?.startsWith('file:') ? new URL('..', here) : undefined;
}
