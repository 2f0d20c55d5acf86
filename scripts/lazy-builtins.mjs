/** Libraries require these at the top, at several milliseconds a run, for features that the CLI rarely uses. */
export const lazyBuiltins = {
  name: 'lazy-builtins',
  setup(build) {
    build.onResolve({ filter: /^(node:)?(child_process|crypto|os)$/ }, ({ path, importer }) =>
      importer.includes('node_modules') ? { path, namespace: 'lazy-builtin' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'lazy-builtin' }, ({ path }) => ({
      // With `__esModule`, TypeScript's import helper passes the proxy on instead of copying its keys.
      contents: `module.exports = new Proxy({}, {
        get: (_, key) => key === '__esModule' || process.getBuiltinModule(${JSON.stringify(path)})[key],
      });`,
    }));
  },
};
