/** What `require` and `import` find besides the `modules` option. */

const EVERYWHERE = { crypto: 'crypto', jsonwebtoken: 'jwt', handlebars: 'handlebars', eta: 'eta' };
/** miniApps has exactly the four above. */
const STANDARD = { 'node:crypto': 'crypto', buffer: 'buffer', 'node:buffer': 'buffer' };

/** Module name → the library whose default export it is. */
export const builtInModules = (miniapps: boolean): Map<string, string> =>
  new Map(Object.entries(miniapps ? EVERYWHERE : { ...EVERYWHERE, ...STANDARD }));
