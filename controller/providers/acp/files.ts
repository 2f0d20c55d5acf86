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

const opencodeData = (env: Environment): string =>
  path.join(env.XDG_DATA_HOME ?? path.join(homeOf(env), '.local/share'), 'opencode');
const copilotHome = (env: Environment): string => env.COPILOT_HOME ?? path.join(homeOf(env), '.copilot');

/** Where each keeps what it tells its model to read, such as a long output. */
export const OUTPUTS = {
  gemini: (env: Environment): string => path.join(geminiFolder(env), 'tmp'),
  opencode: (env: Environment): string => path.join(opencodeData(env), 'tool-output'),
  copilot: (env: Environment): string => path.join(copilotHome(env), 'session-state'),
};

export const GEMINI_FILES: ProviderFiles = {
  settings: ['.gemini'],
  credentials: (env) => [geminiFolder(env)],
};

export const OPENCODE_FILES: ProviderFiles = {
  settings: ['.opencode', 'opencode.json', 'opencode.jsonc'],
  credentials: (env) => [
    opencodeData(env),
    path.join(configOf(env), 'opencode'),
    ...[env.OPENCODE_CONFIG ?? '', env.OPENCODE_CONFIG_DIR ?? ''].filter((file) => path.isAbsolute(file)),
  ],
};

export const COPILOT_FILES: ProviderFiles = {
  settings: [
    ...['hooks', 'copilot', 'extensions', 'agents', 'mcp.json', 'lsp.json'].map((name) => `.github/${name}`),
    '.mcp.json',
  ],
  credentials: (env) => [
    copilotHome(env),
    ...['.copilot', 'github-copilot'].map((name) => path.join(configOf(env), name)),
  ],
};
