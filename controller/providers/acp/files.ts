// Where these agents keep their own files. Their folders are hidden whole: a login may be in a setting, a database or
// a file that comes and goes.
import { homedir } from 'node:os';
import path from 'node:path';
import type { Environment } from '../../support/programs';
import type { ProviderFiles } from '../provider';

function homeOf(env: NodeJS.ProcessEnv): string {
  return env.HOME ?? homedir();
}

function configOf(env: Environment): string {
  return env.XDG_CONFIG_HOME ?? path.join(homeOf(env), '.config');
}

export function geminiFolder(env: NodeJS.ProcessEnv): string {
  return path.join(env.GEMINI_CLI_HOME ?? homeOf(env), '.gemini');
}

export const GEMINI_FILES: ProviderFiles = {
  settings: ['.gemini'],
  credentials: (env) => [geminiFolder(env)],
};

export const OPENCODE_FILES: ProviderFiles = {
  settings: ['.opencode', 'opencode.json', 'opencode.jsonc'],
  credentials: (env) => [
    path.join(env.XDG_DATA_HOME ?? path.join(homeOf(env), '.local/share'), 'opencode'),
    path.join(configOf(env), 'opencode'),
    ...[env.OPENCODE_CONFIG ?? '', env.OPENCODE_CONFIG_DIR ?? ''].filter((file) => path.isAbsolute(file)),
  ],
};

export const COPILOT_FILES: ProviderFiles = {
  settings: ['hooks', 'copilot', 'extensions', 'agents', 'mcp.json', 'lsp.json'].map(
    (name) => `.github/${name}`,
  ),
  credentials: (env) => [
    env.COPILOT_HOME ?? path.join(homeOf(env), '.copilot'),
    ...['.copilot', 'github-copilot'].map((name) => path.join(configOf(env), name)),
  ],
};
