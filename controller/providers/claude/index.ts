import path from 'node:path';
import { PERMISSION_MODES } from '../../../protocol/agents';
import { readAction } from '../action';
import { commandOutput } from '../command-output';
import { contextCarrier, hookOutput } from '../hook-payload';
import type { Provider } from '../provider';
import { answerSteps, isReviewPage } from './answers';
import { budgetGateOf, METERED_HOOKS } from './budget-gate';
import { claudeCopier } from './conversation';
import { denyRules } from './deny-rules';
import { editsOf } from './edits';
import { readHook } from './hooks';
import { keysFor, keysToEndSubagents } from './keybindings';
import { argsForFork, argsWithout, planLaunch } from './launch';
import { limitReset } from './limit';
import { findLimits } from './limits';
import { TOOLS_PENDING } from './mcp-server';
import { observe } from './observe';
import { planIn } from './plan';
import { fateOfPrompt } from './prompt-fate';
import { savedTrust } from './saved-trust';
import { SANDBOX_NOTE } from './sandbox';
import { sandboxAnswer } from './sandbox-hooks';
import { readSend } from './send-message';
import { configFolder, readStatusFile } from './status-file';
import { claudeStored } from './stored';
import { placeFor, remove, showRoster, showTasks } from './team-files';
import { claudeLogFormat } from './transcript';
import { inboxChannel } from './user-mail';

const SESSION_MARKER =
  /^(CLAUDECODE|AI_AGENT|CLAUDE_(PID|EFFORT|ENV_FILE|PROJECT_DIR|PLUGIN_\w+)|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|CHILD_\w+|STARTER_\w+|PERSONS_\w+|SESSION_\w+|MESSAGING_\w+|TASK_LIST_ID))$/;

export const claude: Provider = {
  name: 'claude',
  label: 'Claude Code',
  converses: true,
  installHint: 'Install it with `npm install -g @anthropic-ai/claude-code`',
  testedVersions: '~2.1.358',
  files: {
    settings: ['.claude', '.mcp.json'],
    skills: '.claude/skills',
    subagents: {
      inRepository: '.claude/agents',
      ofUser: (env) => path.join(configFolder({ cwd: '/' }, env), 'agents'),
    },
    credentials: (env) => [
      path.join(env.CLAUDE_CONFIG_DIR ?? env.HOME ?? '/', '.claude.json'),
      // Its settings may hold a key, under `env`.
      ...['.credentials.json', 'settings.json', 'backups'].map((name) =>
        path.join(configFolder({ cwd: '/' }, env), name),
      ),
    ],
    transcripts: '~/.claude/projects',
  },
  logFormat: claudeLogFormat,
  copier: claudeCopier,
  stored: claudeStored,
  teamChannel: { placeFor, showRoster, showTasks, remove, readSend },
  savedTrust,
  modes: PERMISSION_MODES,
  limitsTools: true,
  showsDialogDuringHook: true,

  sandboxNote: SANDBOX_NOTE,
  sandboxAnswer,

  verbsNote:
    'Run each `genie` command by itself, without pipes, variables or substitutions: then it needs no approval. For text that is hard to quote, the MCP server `genie` has the same verbs as tools.',
  skillFolders: (agent, env) => [path.join(configFolder(agent, env), 'skills')],

  defaultCommand: () => 'claude',
  isSessionMarker: (variable) => SESSION_MARKER.test(variable),
  planLaunch,
  argsWithout,
  argsForFork,
  denyRules,
  toolsPendingFile: TOOLS_PENDING,
  findLimits,

  readHook,
  editsOf,
  readAction,
  hookOutput: (reply) => hookOutput(reply, 'ask'),
  contextCarrier,
  budgetGateOf,
  meteredHooks: METERED_HOOKS,
  observe: (view) => observe(view, readStatusFile(view.agent, view.env)),
  planIn,
  commandOutput,
  limitReset: async ({ transcript }) => (transcript ? limitReset(transcript) : null),

  keysFor,
  keysToEndSubagents,
  answerSteps,
  isReviewPage,

  fateOfPrompt,
  // A trailing backslash would swallow the Enter.
  forPaste: (text) => `${text} `,
  // A pasted tab becomes spaces.
  isChangedByPaste: (text) => text.includes('\t'),
  sideChannel(agent, env, folder) {
    const socketPath = readStatusFile(agent, env)?.messagingSocketPath;
    return socketPath ? inboxChannel(socketPath, folder, agent) : null;
  },
};
