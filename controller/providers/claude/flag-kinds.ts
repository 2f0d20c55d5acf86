import type { FlagKinds } from '../extra-args';

/** From `claude --help`, for an interactive session. */
export const FLAG_KINDS: FlagKinds = {
  switches: [
    '--allow-account-switch',
    '--allow-dangerously-skip-permissions',
    '--ax-screen-reader',
    '--brief',
    '--chrome',
    '--continue',
    '-c',
    '--dangerously-skip-permissions',
    '--disable-slash-commands',
    '--exclude-dynamic-system-prompt-sections',
    '--fork-session',
    '--ide',
    '--no-chrome',
    '--restricted',
    '--strict-mcp-config',
    '--verbose',
  ],
  lists: [
    '--add-dir',
    '--allowedTools',
    '--allowed-tools',
    '--betas',
    '--channels',
    '--disallowedTools',
    '--disallowed-tools',
    '--file',
    '--mcp-config',
    '--tools',
  ],
  once: ['--resume', '-r', '--session-id', '--from-pr', '--teleport', '--continue', '-c', '--fork-session'],
};
