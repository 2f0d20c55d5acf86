import { GenieError } from '../../protocol/errors';
import type { Provider } from './provider';

const SHELL_NAME = /^-?(sh|ash|bash|dash|zsh|ksh|csh|tcsh|fish|nu|pwsh)$/;

export const shell: Provider = {
  name: 'shell',
  label: 'The shell',
  converses: false,
  installHint: 'Set SHELL to a shell that exists',
  testedVersions: null,
  logFormat: null,

  defaultCommand: (env) => env.SHELL ?? '/bin/sh',
  isSessionMarker: () => false,
  checkOptions({ model, permissionMode }) {
    if (model ?? permissionMode) {
      throw new GenieError(
        'unsupported',
        'A shell has no model and no permission mode. Leave those flags out.',
      );
    }
  },
  planLaunch: ({ agent }) => ({ args: agent.options.extraArgs, files: {}, session: null }),

  readHook: () => [],
  checkpointOf: () => null,
  observe({ screen }) {
    const atPrompt = SHELL_NAME.test(screen.command);
    const seen = { background: false, dialog: null, inputBox: atPrompt ? 'empty' : 'hidden' } as const;
    if (atPrompt && screen.text.trim() === '') return { ...seen, state: 'booting' };
    return { ...seen, state: atPrompt ? 'resting' : 'busy' };
  },
  silentFailure: () => Promise.resolve(null),

  forPaste: (text) => text,
  survivesPaste: () => true,
  sideChannel: () => null,
};
