const CATALOG = '@pydantic/genai-prices';

/** The catalog builds its tables on import, and a start prices nothing. */
export const lazyPrices = {
  name: 'lazy-prices',
  setup(build) {
    build.onResolve({ filter: new RegExp(`^${CATALOG}$`) }, ({ path, namespace }) =>
      namespace === 'lazy-prices' ? undefined : { path, namespace: 'lazy-prices' },
    );
    build.onLoad({ filter: /./, namespace: 'lazy-prices' }, () => ({
      contents: `export const calcPrice = (...args) => require('${CATALOG}').calcPrice(...args);`,
      resolveDir: build.initialOptions.absWorkingDir,
    }));
  },
};
