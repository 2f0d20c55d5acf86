// dist/cli.js. Runs dist/cli-main.js with V8's compiled code from an earlier run,
// which saves a third of what the CLI adds to Node's own start.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Script } from 'node:vm';
import { geniePaths } from '../protocol/paths';

/** A hash of cli-main.js, set by the build. */
declare const CLI_BUILD: string;

type Wrapper = (load: NodeJS.Require, folder: string) => void;

const file = path.join(__dirname, 'cli-main.js');
// A file per runtime: the editor's and the terminal's Node would keep replacing each other's.
const cacheFile = path.join(geniePaths().controller, `cli-${process.versions.v8}-${process.arch}.cache`);

/** V8 checks only the length of the source, so the file starts with the build that it belongs to. */
function readCache(): Buffer | undefined {
  try {
    const cache = readFileSync(cacheFile);
    return cache.toString('latin1', 0, CLI_BUILD.length) === CLI_BUILD
      ? cache.subarray(CLI_BUILD.length)
      : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(script: Script): void {
  const temporary = `${cacheFile}.${process.pid}.tmp`;
  try {
    // Flushed, because V8 would run a torn file unchecked.
    writeFileSync(temporary, Buffer.concat([Buffer.from(CLI_BUILD), script.createCachedData()]), {
      mode: 0o600,
      flush: true,
    });
    renameSync(temporary, cacheFile);
  } catch {
    // No home yet, or a read-only or full one: the next run is merely as slow as this one.
    if (existsSync(temporary)) rmSync(temporary);
  }
}

const cachedData = readCache();
const script = new Script(`(function (require, __dirname) {${readFileSync(file, 'utf8')}\n})`, {
  filename: file,
  cachedData,
});
const onlyPrintsHelp =
  process.argv.length < 3 || process.argv.some((word) => /^(-h|-V|--help|--version|help)$/.test(word));
if ((!cachedData || script.cachedDataRejected) && !onlyPrintsHelp) {
  // At exit, the cache also holds the functions that this run compiled on its way to the controller.
  process.once('exit', (code) => {
    if (code === 0) writeCache(script);
  });
}
(script.runInThisContext() as Wrapper)(require, __dirname);
