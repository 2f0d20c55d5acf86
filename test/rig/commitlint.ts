// The real commitlint, for repositories that have no dependencies of their own.
import { spawnSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import path from 'node:path';
import { shellQuote } from '../../protocol/text';

const installed = (file: string) => realpathSync(path.join(__dirname, '../../node_modules', file));
const CLI = installed('@commitlint/cli/cli.js');

export const CONVENTIONAL = installed('@commitlint/config-conventional/lib/index.js');
export const HUSKY = `node ${shellQuote(installed('husky/bin.js'))}`;
/** The text of `.husky/commit-msg`. */
export const LINT_HOOK = `node ${shellQuote(CLI)} --edit "$1"\n`;

/** Leaves no commit out, not even a merge. */
export const STRICT = {
  extends: [CONVENTIONAL],
  defaultIgnores: false,
  rules: {
    'scope-enum': [2, 'always', ['core', 'api', 'web']],
    'scope-empty': [2, 'never'],
    'header-max-length': [2, 'always', 50],
  },
};

/** What commitlint objects to in the commits from `from` to `to`. Empty if they pass. */
export function lintProblems(repo: string, env: NodeJS.ProcessEnv, from: string, to: string): string {
  const args = [CLI, '--from', from, '--to', to];
  const { status, stdout, stderr } = spawnSync('node', args, { cwd: repo, env, encoding: 'utf8' });
  return status === 0 ? '' : `Exit ${status}: ${stdout}${stderr}`;
}
