import path from 'node:path';
import { z } from 'zod';
import { shellQuote, visible } from '../../protocol/text';
import type { LaunchPlan, LaunchRequest, Provider } from './provider';

const SHELL_NAME = /^-?(sh|ash|bash|dash|zsh|ksh|csh|tcsh|fish|nu|pwsh)$/;
const exitSchema = z.object({ exitCode: z.int() });

/** A first command runs as a script, whose exit code is reported; then the user's shell takes over the pane. */
function planLaunch({ agent, folder, hookCommand }: LaunchRequest): LaunchPlan {
  const { command, extraArgs } = agent.options;
  if (command === undefined || agent.launch > 1) return { args: extraArgs, files: {}, session: null };
  const script = [
    // Ctrl-C ends the command, not the pane.
    'trap : INT',
    `printf '$ %s\\n' ${shellQuote(visible(command))}`,
    // Rules read a command as bash does.
    `"$(command -v bash || echo /bin/sh)" ${shellQuote(path.join(folder, 'command.sh'))}`,
    `printf '{"exitCode":%d}' $? | ${hookCommand}`,
    'exec "${SHELL:-/bin/sh}"',
  ];
  return {
    args: ['-c', `exec /bin/sh ${shellQuote(path.join(folder, 'run.sh'))}`],
    files: { 'command.sh': `${command}\n`, 'run.sh': `${script.join('\n')}\n` },
    session: null,
  };
}

export const shell: Provider = {
  name: 'shell',
  label: 'The shell',
  converses: false,
  installHint: 'Set SHELL to a shell that exists',
  testedVersions: null,
  logFormat: null,
  teamChannel: null,
  modes: [],
  // A terminal's own limit is higher than genie's.
  maxPromptLength: Infinity,
  showsDialogDuringHook: false,

  verbsNote: '',
  spellVerbs: (text) => text,
  skillFolders: () => [],

  defaultCommand: (env) => env.SHELL ?? '/bin/sh',
  isSessionMarker: () => false,
  planLaunch,

  readHook(payload) {
    const exitCode = exitSchema.safeParse(payload).data?.exitCode;
    return exitCode === undefined
      ? []
      : [{ type: 'turn-ended', background: false, interrupted: false, reply: null, exitCode }];
  },
  hookOutput: () => undefined,
  contextCarrier: () => null,
  checkpointOf: () => null,
  observe({ agent, screen }) {
    const runsFirstCommand =
      agent.options.command !== undefined && agent.launch === 1 && agent.progress.exitCode === undefined;
    const atPrompt = !runsFirstCommand && SHELL_NAME.test(screen.command);
    const seen = { background: false, dialog: null, inputBox: atPrompt ? 'empty' : 'hidden' } as const;
    if (atPrompt && !agent.progress.booted && screen.text.trim() === '') return { ...seen, state: 'booting' };
    return { ...seen, state: atPrompt ? 'resting' : 'busy' };
  },
  commandOutput: (screen) => screen.text,
  silentFailure: () => Promise.resolve(null),
  limitReset: () => Promise.resolve(null),

  answerSteps: () => null,
  isReviewPage: () => false,

  forPaste: (text) => text,
  survivesPaste: () => true,
  sideChannel: () => null,
};
