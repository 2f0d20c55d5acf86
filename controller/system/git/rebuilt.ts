// Recognises the files and folders that tools generate and can generate again.
import path from 'node:path';

/** Folders of dependencies and caches, in which nobody writes source code. */
export const DEPENDENCY_FOLDERS = new Set(
  `node_modules bower_components .pnpm-store .venv venv __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox
  .nyc_output .next .nuxt .svelte-kit .turbo .parcel-cache .gradle .dart_tool Pods DerivedData`.split(/\s+/),
);

/** Adds names such as `dist`, which mean generated output only where git ignores them. */
export const REBUILT_FOLDERS = new Set([
  ...DEPENDENCY_FOLDERS,
  ...'dist build target _build coverage .cache'.split(' '),
]);
const REBUILT_FILE = /(\.(pyc|o|class|tsbuildinfo|eslintcache)|\.DS_Store)$/;

export function isRebuilt(file: string): boolean {
  return REBUILT_FILE.test(file) || file.split(path.posix.sep).some((name) => REBUILT_FOLDERS.has(name));
}
