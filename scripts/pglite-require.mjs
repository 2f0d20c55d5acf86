import { readFile } from 'node:fs/promises';

/**
 * A cached bundle's `import()` becomes `require()`. PGlite imports "module" to make a `require` of its own,
 * which by then hides the real one.
 */
export const pgliteRequire = {
  name: 'pglite-require',
  setup(build) {
    build.onLoad({ filter: /\/pglite\/dist\/[^/]*\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replaceAll(
        'import("node:module")',
        'process.getBuiltinModule("node:module")',
      ),
    }));
  },
};
