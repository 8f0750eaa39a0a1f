/** What `require` and `import` find besides the `modules` option. */

/** Module name → the library whose default export it is. */
export const builtInModules = (miniapps: boolean): Map<string, string> =>
  new Map(
    miniapps
      ? []
      : [
          ['buffer', 'buffer'],
          ['node:buffer', 'buffer'],
        ],
  );
