/** Keeps work out of the extension's activation, during which every other extension waits. */
export const quickActivation = {
  name: 'quick-activation',
  setup(build) {
    // Most of the extension's code is the language client, which is needed only once there is a socket.
    build.onResolve({ filter: /^vscode-languageclient\/node$/ }, () => ({
      path: './language-client.js',
      external: true,
    }));
    // Each file that imports an external module would copy all of its exports. Through one module, that happens once.
    build.onResolve({ filter: /^vscode$/ }, ({ path, namespace }) =>
      namespace === 'editor-api' ? { path, external: true } : { path, namespace: 'editor-api' },
    );
    build.onLoad({ filter: /./, namespace: 'editor-api' }, () => ({ contents: "export * from 'vscode';" }));
  },
};
