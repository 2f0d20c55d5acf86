import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import type { Environment } from '../../support/programs';

// A value of the wrong type counts as missing, since Codex itself reports it.
const configSchema = z.object({
  sandbox_workspace_write: z
    .object({ writable_roots: z.array(z.string()) })
    .optional()
    .catch(undefined),
});

/** The user's settings that genie adds to. */
export interface UserConfig {
  writableRoots: string[];
}

export function codexHome(env: Environment): string {
  return env.CODEX_HOME ?? path.join(env.HOME ?? homedir(), '.codex');
}

export function readUserConfig(env: Environment): UserConfig {
  const file = path.join(codexHome(env), 'config.toml');
  try {
    const config = configSchema.parse(parse(new TextDecoder().decode(readFileSync(file))));
    return {
      writableRoots: config.sandbox_workspace_write?.writable_roots ?? [],
    };
  } catch {
    // There is no file, or a broken one, which Codex itself reports.
    return { writableRoots: [] };
  }
}
