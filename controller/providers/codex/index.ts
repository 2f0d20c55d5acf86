import type { Provider } from '../provider';
import { checkpointOf } from './checkpoint';
import { readHook } from './hooks';
import { checkOptions, planLaunch } from './launch';
import { observe } from './observe';
import { lastTurnFailure } from './rollout';
import { codexLogFormat } from './transcript';

const SESSION_MARKER = /^CODEX_(THREAD_ID|SESSION_ID|CI|SANDBOX\w*|MANAGED_\w+)$/;

export const codex: Provider = {
  name: 'codex',
  label: 'Codex',
  converses: true,
  installHint: 'Install it with `npm install -g @openai/codex`',
  testedVersions: '~0.177.3',
  logFormat: codexLogFormat,

  defaultCommand: () => 'codex',
  isSessionMarker: (variable) => SESSION_MARKER.test(variable),
  checkOptions,
  planLaunch,

  readHook,
  checkpointOf,
  observe,
  silentFailure: async (agent) => (agent.transcript ? lastTurnFailure(agent.transcript) : null),

  // A trailing `@word` or `$word` would autocomplete instead of submitting.
  forPaste: (text) => ` ${text} `,
  survivesPaste: () => true,
  // `codex queue` takes seconds, and stalls after Esc: waiting for the turn's end is surer.
  sideChannel: () => null,
};
