import path from 'node:path';
import { readAction } from '../action';
import { commandOutput } from '../command-output';
import { contextCarrier } from '../hook-payload';
import type { Provider } from '../provider';
import { answerSteps } from './answers';
import { autoReview } from './auto-review';
import { codexHookOutput } from './blocked-calls';
import { budgetGateOf, METERED_HOOKS } from './budget-gate';
import { codexCopier } from './conversation';
import { editsOf } from './edits';
import { checkHooks } from './hook-proof';
import { readHook } from './hooks';
import { keysFor } from './keymap';
import { argsForFork, argsWithout, MODES, planLaunch } from './launch';
import { limitReset } from './limit';
import { findLimits } from './limits';
import { observe } from './observe';
import { planIn } from './plan';
import { lastTurnFailure } from './rollout';
import { savedTrust } from './saved-trust';
import { codexStored } from './stored';
import { hasSubagentsAtWork } from './subagents';
import { SANDBOX_NOTE } from './sandbox';
import { sandboxAnswer } from './sandbox-hooks';
import { codexLogFormat } from './transcript';
import { codexHome } from './user-config';
import { spellVerbs, VERBS_NOTE } from './verbs';

const SESSION_MARKER = /^CODEX_(THREAD_ID|SESSION_ID|CI|SANDBOX\w*|MANAGED_\w+)$/;

// It has no side channel: `codex queue` takes seconds and stalls after Esc, so waiting for the turn's end is surer.
export const codex: Provider = {
  name: 'codex',
  label: 'Codex',
  converses: true,
  installHint: 'Install it with `npm install -g @openai/codex`',
  testedVersions: '~0.177.3',
  files: {
    settings: ['.codex'],
    credentials: (env) =>
      ['auth.json', '.credentials.json', 'config.toml', 'shell_snapshots'].map((name) =>
        path.join(codexHome(env), name),
      ),
    transcripts: '~/.codex/sessions',
  },
  logFormat: codexLogFormat,
  copier: codexCopier,
  stored: codexStored,
  reviewer: autoReview,
  savedTrust,
  modes: MODES,
  maxPromptLength: 2 ** 20,

  sandboxNote: SANDBOX_NOTE,
  sandboxAnswer,
  sandboxFlags:
    /^(-s|--sandbox|--yolo|--full-auto|--dangerously-bypass-approvals-and-sandbox|sandbox_mode|default_permissions)(\s*=|$)/,

  verbsNote: VERBS_NOTE,
  spellVerbs,
  skillFolders: (_agent, env) => [path.join(codexHome(env), 'skills')],

  defaultCommand: () => 'codex',
  isSessionMarker: (variable) => SESSION_MARKER.test(variable),
  planLaunch,
  argsWithout,
  argsForFork,
  findLimits,
  checkHooks,

  readHook,
  editsOf,
  readAction,
  waitsOnDoubt: true,
  hookOutput: codexHookOutput,
  contextCarrier,
  budgetGateOf,
  meteredHooks: METERED_HOOKS,
  observe,
  planIn,
  commandOutput,
  hasSilentSubagents: async ({ transcript, options }) =>
    transcript !== null && hasSubagentsAtWork(transcript, options.resumedAt ?? 0),
  silentFailure: async (agent) => (agent.transcript ? lastTurnFailure(agent.transcript) : null),
  limitReset: (_agent, { text, at }) => Promise.resolve(limitReset(text, new Date(at))),

  keysFor,
  answerSteps,

  markerOfCall: (id) => `CODEX_TOOL_CALL_ID=${id}`,
  // A trailing `@word` or `$word` would autocomplete instead of submitting.
  forPaste: (text) => `${text} `,
};
