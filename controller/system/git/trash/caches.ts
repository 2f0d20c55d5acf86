// Recognises what a tool has marked as its own. That is no proof, so such files are kept, but not as unsaved work.
import { readFileSync, type Stats } from 'node:fs';
import { RAW, under, type RawPath } from './folders';

const CACHE_TAG = 'CACHEDIR.TAG';
const CACHE_SIGNATURE = 'Signature: 8a477f597d28d172789f06886806bc55';
/** What npm, pnpm and Yarn write when they have finished installing. */
const RECEIPT = /(^|\/)node_modules\/\.(package-lock\.json|modules\.yaml|yarn-integrity|yarn-state\.yml)$/;
/** pnpm may write its copy of the lockfile after its receipt. */
const CACHE =
  /(^|\/)(__pycache__\/[^/]+\.pyc$|node_modules\/\.((cache|vite|vitest|tmp)\/|pnpm\/lock\.yaml$)|\.DS_Store$)/;
/** What OpenCode writes beside a project's own commands and plugins, whenever it starts. */
const OPENCODE_INSTALL = /(^|\/)\.opencode\/(\.gitignore|package(-lock)?\.json)$/;
/** What Istanbul writes for Jest, Vitest, nyc and c8: its data, and pages in a folder that has its script. */
const COVERAGE_DATA = /(^|\/)coverage\/(lcov\.info|clover\.xml|coverage-(final|summary)\.json)$/;
const COVERAGE_SCRIPT = '/block-navigation.js';
const COVERAGE_PAGE =
  /(\.html|\/(base|prettify)\.css|\/(block-navigation|prettify|sorter)\.js|\/(favicon|sort-arrow-sprite)\.png)$/;

export function cachesAmong(
  top: string,
  files: Map<RawPath, Stats>,
): (file: RawPath, stats: Stats) => boolean {
  /** Folders, each with the time until which its files are the tool's. */
  const marked: [RawPath, number][] = [];
  for (const [file, stats] of files) {
    const isTag = file.endsWith(`/${CACHE_TAG}`) && stats.isFile() && isSigned(under(top, file));
    if (isTag || RECEIPT.test(file))
      marked.push([file.slice(0, file.lastIndexOf('/') + 1), isTag ? Infinity : stats.ctimeMs]);
  }
  const reports = [...files.keys()]
    .filter((file) => file.endsWith(COVERAGE_SCRIPT) && /(^|\/)coverage\//.test(file))
    .map((file) => file.slice(0, file.lastIndexOf('/') + 1));
  return (file, { ctimeMs }) =>
    CACHE.test(file) ||
    OPENCODE_INSTALL.test(file) ||
    COVERAGE_DATA.test(file) ||
    (COVERAGE_PAGE.test(file) && reports.some((folder) => file.startsWith(folder))) ||
    marked.some(([folder, until]) => ctimeMs <= until && file.startsWith(folder));
}

function isSigned(tag: Buffer): boolean {
  try {
    return readFileSync(tag, RAW).startsWith(CACHE_SIGNATURE);
  } catch {
    return false;
  }
}
