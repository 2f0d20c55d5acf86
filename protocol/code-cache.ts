import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Script } from 'node:vm';
import type { GeniePaths } from './paths';

type Wrapper = (module: { exports: unknown }, load: NodeJS.Require, file: string, folder: string) => void;

const OPENING = Buffer.from('(function (module, require, __filename, __dirname) {');
const CLOSING = Buffer.from('\n})');

export interface CachedBundle {
  /** Runs the bundle, and returns its exports. */
  run(): unknown;
  /** Keeps what V8 has compiled so far for the next process, unless this one started from a good cache. */
  save(): void;
}

/** Compiles a bundle from V8's code of an earlier run. The build ends each such bundle with a line that holds its hash. */
export function compileBundle(
  file: string,
  paths: GeniePaths,
  // Bytes, since a slice of a string would keep a second copy of the whole bundle alive.
  source: Buffer = readFileSync(file),
): CachedBundle {
  const build = source.toString('latin1', source.lastIndexOf('\n', -2) + 1);
  // A file per runtime: the editor's and the terminal's Node would keep replacing each other's.
  const name = `${path.basename(file, '.js').replace(/-main$/, '')}-${process.versions.v8}-${process.arch}`;
  const cacheFile = path.join(paths.controller, `${name}.cache`);
  const cachedData = readCache(cacheFile, build);
  const wrapped = Buffer.concat([OPENING, source, CLOSING]).toString();
  const script = new Script(wrapped, { filename: file, cachedData });
  const isCached = cachedData !== undefined && !script.cachedDataRejected;
  return {
    run() {
      const module = { exports: {} };
      (script.runInThisContext() as Wrapper)(module, require, file, path.dirname(file));
      return module.exports;
    },
    save() {
      if (!isCached) writeCache(cacheFile, Buffer.concat([Buffer.from(build), script.createCachedData()]));
    },
  };
}

/** V8 checks only the length of the source, so the file starts with the build that it belongs to. */
function readCache(file: string, build: string): Buffer | undefined {
  try {
    const cache = readFileSync(file);
    return cache.toString('latin1', 0, build.length) === build ? cache.subarray(build.length) : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(file: string, content: Buffer): void {
  const temporary = `${file}.${process.pid}.tmp`;
  try {
    // Flushed, because V8 would run a torn file unchecked.
    writeFileSync(temporary, content, { mode: 0o600, flush: true });
    renameSync(temporary, file);
  } catch {
    // No home yet, or a read-only or full one: the next run is merely as slow as this one.
    if (existsSync(temporary)) rmSync(temporary);
  }
}
