import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import type { Environment } from '../../support/programs';

const configSchema = z.object({ sandbox_workspace_write: z.object({ writable_roots: z.array(z.string()) }) });

export function codexHome(env: Environment): string {
  return env.CODEX_HOME ?? path.join(env.HOME ?? homedir(), '.codex');
}

/** The folders that the user lets Codex write. A `-c` list replaces theirs, so genie's must repeat them. */
export function userWritableRoots(env: Environment): string[] {
  const file = path.join(codexHome(env), 'config.toml');
  try {
    const config = parse(new TextDecoder().decode(readFileSync(file)));
    return configSchema.parse(config).sandbox_workspace_write.writable_roots;
  } catch {
    // No such setting, or a broken file, which Codex itself reports.
    return [];
  }
}
