import { readFileSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import type { GeniePaths } from '../../../protocol/paths';
import { readJson, replaceFile } from '../../support/files';

const schema = z.object({ path: z.string(), earlier: z.array(z.string()) });

/** Where a home was when its controller last started, and where it was before that. */
export type HomePath = z.output<typeof schema>;

export function readHomePath(paths: GeniePaths): HomePath {
  return (
    schema.safeParse(readJson(fileOf(paths))).data ?? { path: homeInShim(paths) ?? paths.home, earlier: [] }
  );
}

export function writeHomePath(paths: GeniePaths, record: HomePath): void {
  const stored = readJson(fileOf(paths));
  if (JSON.stringify(stored) !== JSON.stringify(record)) replaceFile(fileOf(paths), JSON.stringify(record));
}

function fileOf(paths: GeniePaths): string {
  return path.join(paths.controller, 'home-path.json');
}

/** A home that an earlier release wrote has its path only in the hook's shim. */
function homeInShim({ hookShim }: GeniePaths): string | undefined {
  try {
    const word = / GENIE_HOME=(.+)$/m.exec(readFileSync(hookShim, 'utf8'))?.[1];
    return word?.replace(/\\(')|'/g, '$1');
  } catch {
    return undefined;
  }
}
