// Gemini CLI gives each command variables that turn off git's hooks and its system-wide settings, where Git LFS
// usually has its filter. Its commits would skip the repository's checks, and hold large files whole.
import path from 'node:path';
import { shellQuote } from '../../../protocol/text';
import type { LaunchRequest } from '../provider';
import type { Setup } from './agents';

const STARTUP = 'startup.sh';

/** Lines for a shell that undo this in a command of Gemini CLI's, and do nothing in any other script. */
export function gitRestored(env: LaunchRequest['env']): string {
  const restored = ['GIT_CONFIG_SYSTEM', 'GIT_CONFIG_NOSYSTEM', 'BASH_ENV'].map((name) => {
    const value = env[name];
    return value === undefined ? `unset ${name}` : `export ${name}=${shellQuote(value)}`;
  });
  // Git refuses a gap in the numbers, so the setting gets a name that means nothing.
  return `genie_at=0
while [ "$genie_at" -lt "\${GIT_CONFIG_COUNT:-0}" ]; do
  if eval "[ \\"\\\${GIT_CONFIG_KEY_$genie_at-}=\\\${GIT_CONFIG_VALUE_$genie_at-}\\" = core.hooksPath= ]"; then
    export "GIT_CONFIG_KEY_$genie_at=genie.unused"
    ${restored.join('; ')}
  fi
  genie_at=$((genie_at + 1))
done
unset genie_at`;
}

/** Has bash run those lines before each command, and then the user's own start-up file. */
export function withGitRestored(setup: Setup, { env, folder }: Pick<LaunchRequest, 'env' | 'folder'>): Setup {
  const own = env.BASH_ENV ? `[ ! -r ${shellQuote(env.BASH_ENV)} ] || . ${shellQuote(env.BASH_ENV)}\n` : '';
  return {
    ...setup,
    env: { ...setup.env, BASH_ENV: path.join(folder, STARTUP) },
    files: { ...setup.files, [STARTUP]: `${gitRestored(env)}\n${own}` },
  };
}
