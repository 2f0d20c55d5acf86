import path from 'node:path';
import { z } from 'zod';
import { shellQuote, visible } from '../../protocol/text';
import type { Screen } from '../tmux/types';
import type { LaunchPlan, LaunchRequest, Provider } from './provider';

const SHELL_NAME = /^-?(sh|ash|bash|dash|zsh|ksh|csh|tcsh|fish|nu|pwsh)$/;
const exitSchema = z.object({ exitCode: z.int() });

/** A first command runs as a script, whose exit code is reported; then the user's shell takes over the pane. */
function planLaunch({ agent, folder, hookCommand }: LaunchRequest): LaunchPlan {
  const { command, runner, extraArgs } = agent.options;
  if (command === undefined || agent.launch > 1) return { args: extraArgs, files: {}, session: null };
  const file = shellQuote(path.join(folder, 'command.sh'));
  const script = [
    // Ctrl-C ends the command, not the pane.
    'trap : INT',
    `printf '$ %s\\n' ${shellQuote(visible(command))}`,
    // Rules read a command as bash does.
    ...(runner
      ? // The sandbox hides the file. And a shell's prompt may run what it finds in its folder.
        ['cd /', `${runner.map(shellQuote).join(' ')} bash -c "$(cat ${file})"`]
      : [`"$(command -v bash || echo /bin/sh)" ${file}`]),
    `printf '{"exitCode":%d}' $? | ${hookCommand}`,
    'exec "${SHELL:-/bin/sh}"',
  ];
  return {
    args: ['-c', `exec /bin/sh ${shellQuote(path.join(folder, 'run.sh'))}`],
    files: { 'command.sh': `${command}\n`, 'run.sh': `${script.join('\n')}\n` },
    session: null,
  };
}

/** A prompt is taken to end at the first of the usual marks or, where it has none, at a space before the cursor. */
function lineState({ text, cursorX, cursorY }: Screen): 'empty' | 'draft' {
  const row = Array.from((text.split('\n')[cursorY] ?? '').padEnd(cursorX + 2));
  const [before, after] = [row.slice(0, cursorX).join(''), row.slice(cursorX, cursorX + 2).join('')];
  const typed = /[$#%>❯»λ] (.*)$/.exec(before)?.[1] ?? (/(^|[\s$#%>])$/.test(before) ? '' : before);
  return `${typed}${after}`.trim() === '' ? 'empty' : 'draft';
}

export const shell: Provider = {
  name: 'shell',
  label: 'The shell',
  converses: false,
  installHint: 'Set SHELL to a shell that exists',
  modes: [],

  defaultCommand: (env) => env.SHELL ?? '/bin/sh',
  planLaunch,

  readHook(payload) {
    const exitCode = exitSchema.safeParse(payload).data?.exitCode;
    return exitCode === undefined
      ? []
      : [{ type: 'turn-ended', background: false, interrupted: false, reply: null, exitCode }];
  },
  observe({ agent, screen }) {
    const runsFirstCommand =
      agent.options.command !== undefined && agent.launch === 1 && agent.progress.exitCode === undefined;
    const atPrompt = !runsFirstCommand && SHELL_NAME.test(screen.command);
    const seen = {
      background: false,
      dialog: null,
      inputBox: atPrompt ? lineState(screen) : 'hidden',
    } as const;
    if (atPrompt && !agent.progress.booted && screen.text.trim() === '') return { ...seen, state: 'booting' };
    return { ...seen, state: atPrompt ? 'resting' : 'busy' };
  },
  commandOutput: (screen) => screen.text,
};
