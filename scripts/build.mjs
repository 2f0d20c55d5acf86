// Builds the bundles into dist/. Names on the command line pick some: `npm run build -- cli controller`.
import { build } from 'esbuild';
import { createHash } from 'node:crypto';
import {
  appendFileSync,
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { copyNodePty } from './copy-node-pty.mjs';
import { lazyBuiltins } from './lazy-builtins.mjs';
import { writeLicences } from './licences.mjs';
import { recordMcpOpening } from './mcp-opening.mjs';
import { pgliteRequire } from './pglite-require.mjs';
import { quickActivation } from './quick-activation.mjs';
import { writeSchemas } from './settings-schemas.mjs';
import { ensureEmptyDatabase } from './setup/database.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = path.join(root, 'dist');

const metafiles = [];

async function bundle(entry, name, options = {}) {
  const { metafile } = await build({
    metafile: true,
    absWorkingDir: root,
    entryPoints: [entry],
    outfile: path.join(dist, `${name}.js`),
    bundle: true,
    platform: 'node',
    target: 'node20',
    minify: true,
    logLevel: 'warning',
    ...options,
  });
  metafiles.push(metafile);
}

/** A bundle for protocol/code-cache.ts, which runs it as a script and knows it by its last line. */
async function cachedBundle(entry, name, options = {}) {
  await bundle(entry, name, { ...options, supported: { 'dynamic-import': false } });
  const file = path.join(dist, `${name}.js`);
  appendFileSync(file, `// ${createHash('sha256').update(readFileSync(file)).digest('hex')}\n`);
}

// Only a controller on a database server loads graphile-worker.
const queueApart = {
  name: 'queue-apart',
  setup(bundler) {
    bundler.onResolve({ filter: /\/job-queue$/ }, () => ({ path: './job-queue.js', external: true }));
  },
};

// On import, graphile-worker would run any graphile-worker.config.js that it finds.
const noConfigSearch = {
  name: 'no-config-search',
  setup(bundler) {
    bundler.onResolve({ filter: /^cosmiconfig$/ }, ({ path }) => ({ path, namespace: 'no-config' }));
    bundler.onLoad({ filter: /./, namespace: 'no-config' }, () => ({
      contents: 'export const cosmiconfigSync = () => ({ search: () => null });',
    }));
  },
};

// Secretlint's rule for Google Cloud, which is not used, imports a megabyte of cryptography on demand.
const noForge = {
  name: 'no-forge',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/index-/ }, ({ path, kind }) =>
      kind === 'dynamic-import' ? { path, external: true } : undefined,
    );
  },
};

// The runner starts for every check, and never makes the certificates for which sandbox-runtime loads node-forge.
const leanRuntime = {
  name: 'lean-runtime',
  setup(bundler) {
    bundler.onResolve({ filter: /^node-forge$/ }, ({ path }) => ({ path, namespace: 'unused' }));
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({
      contents: 'export default { pki: {}, asn1: {} };',
    }));
    bundler.onResolve({ filter: /^\.\.?\/(utils\/)?which\.js$/ }, () => ({
      path: path.join(root, 'controller/system/sandbox/which.ts'),
    }));
  },
};

async function controller() {
  const options = {
    // TypeORM finds migrations by their class names.
    keepNames: true,
    plugins: [pgliteRequire],
    loader: { '.md': 'text' },
    // Its default build hides its imports from bundlers.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    // PGlite finds its WebAssembly beside its own module.
    define: { 'import.meta.url': 'bundleUrl' },
    banner: {
      js: [
        "'use strict'; const bundleUrl = require('node:url').pathToFileURL(__filename).href;",
        // As in Node 21 and later. Without one, pg loads all of `fetch` to see whether it runs on Cloudflare.
        "const navigator = globalThis.navigator ?? { userAgent: 'Node.js' };",
      ].join(''),
    },
  };
  // controller.js only takes the lock, so that a start which loses it never parses the rest.
  await bundle('controller/app/main.ts', 'controller');
  await cachedBundle('controller/app/process/controller-process.ts', 'controller-main', {
    ...options,
    plugins: [...options.plugins, queueApart],
  });
  await bundle('controller/fleet/hosts/job-queue.ts', 'job-queue', { plugins: [noConfigSearch] });
  await bundle('controller/system/store/create-database.ts', 'create-database');
  ensureEmptyDatabase();
  await bundle('controller/work/wishes/parser/thread.ts', 'wish-thread');
  await bundle('controller/system/secrets/thread.ts', 'secrets-thread', { plugins: [noForge] });
  await bundle('controller/system/store/export-snapshot.ts', 'export-snapshot', options);
  await bundle('controller/agents/approvals/offline-guard.ts', 'guard', options);
  await bundle('controller/providers/acp/bridge/main.ts', 'bridge');
  await bundle('controller/providers/acp/copilot-gate.ts', 'copilot-gate');
  await bundle('controller/system/sandbox/git-copy/main.ts', 'git-copy');
  await bundle('controller/system/sandbox/runner.ts', 'sandbox', {
    define: options.define,
    banner: options.banner,
    plugins: [leanRuntime],
  });
  const vendor = path.join(root, 'node_modules/@anthropic-ai/sandbox-runtime/vendor');
  copyFileSync(
    path.join(vendor, 'java-proxy-agent/srt-proxy-agent.jar'),
    path.join(dist, 'srt-proxy-agent.jar'),
  );
  for (const arch of ['x64', 'arm64']) {
    const helper = path.join(dist, `apply-seccomp-${arch}`);
    // A running program can be replaced, but not written to.
    rmSync(helper, { force: true });
    copyFileSync(path.join(vendor, `seccomp/${arch}/apply-seccomp`), helper);
    chmodSync(helper, 0o755);
  }
  for (const file of ['pglite.wasm', 'initdb.wasm', 'pglite.data']) {
    copyFileSync(path.join(root, 'node_modules/@electric-sql/pglite/dist', file), path.join(dist, file));
  }
}

async function cli() {
  await cachedBundle('cli/main.ts', 'cli-main', { plugins: [lazyBuiltins] });
  await cachedBundle('cli/mcp/server.ts', 'mcp');
  await bundle('cli/sign.ts', 'sign');
  await bundle('cli/launch.ts', 'cli', { banner: { js: '#!/usr/bin/env node' } });
  chmodSync(path.join(dist, 'cli.js'), 0o755);
  await recordMcpOpening(dist);
}

function webviews() {
  const pages = ['transcript', 'approvals', 'team', 'writer', 'report'];
  return bundle('', '', {
    entryPoints: Object.fromEntries(pages.map((page) => [page, `extension/webviews/${page}/main.tsx`])),
    outfile: undefined,
    outdir: path.join(dist, 'webviews'),
    platform: 'browser',
    // That of VS Code 1.99.
    target: 'chrome132',
    loader: { '.ttf': 'file' },
  });
}

async function extension() {
  await webviews();
  await bundle('extension/main.ts', 'extension', { external: ['vscode'], plugins: [quickActivation] });
  await bundle('vscode-languageclient/node', 'language-client', { external: ['vscode'] });
  copyNodePty(path.join(root, 'node_modules/node-pty'), path.join(dist, 'node-pty'));
}

const targets = {
  controller,
  cli,
  hook: () => bundle('cli/hook.ts', 'hook'),
  extension,
  schemas: () => writeSchemas(root, dist),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(targets);
mkdirSync(dist, { recursive: true });
// Else each start of Node would parse the extension's long manifest, only to learn this.
writeFileSync(path.join(dist, 'package.json'), '{ "type": "commonjs" }\n');
await Promise.all(names.map((name) => targets[name]()));
// Only a whole build knows all that ships.
if (process.argv.length === 2) {
  const copied = ['node_modules/node-pty', 'node_modules/node-addon-api'].filter((folder) =>
    existsSync(path.join(root, folder)),
  );
  writeLicences({ root, dist, metafiles, copied });
}
