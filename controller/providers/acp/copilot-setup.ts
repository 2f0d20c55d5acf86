import path from 'node:path';
import { shellQuote } from '../../../protocol/text';
import type { LaunchRequest } from '../provider';
import type { Setup } from './agents';
import { GATE_PROOF } from './wire';

/** Copilot CLI runs a call whose hook has timed out. This is as long as its timer can be: 23 days. */
const PATIENCE_SECONDS = 2_000_000;

/** A plugin for this launch, whose hook comes before every call, a subagent's too. */
export function copilotSetup({ folder, bridge, identity, env, genie }: LaunchRequest): Setup {
  const plugin = path.join(folder, 'plugin');
  const hook = (bash: string): object[] => [{ type: 'command', bash, timeoutSec: PATIENCE_SECONDS }];
  const hooks = {
    userPromptSubmitted: hook(`: > ${shellQuote(path.join(folder, GATE_PROOF))}`),
    // Exit code 2 denies the call.
    preToolUse: hook(`${shellQuote(bridge.shim)} copilot-gate ${shellQuote(bridge.socket)} || exit 2`),
  };
  // It does not start a program that `session/new` names as an MCP server.
  const own = Object.fromEntries(
    Object.entries(env).filter(([name]) => /^GENIE_(HOME|SESSION|AGENT_NAME|TEAM)$/.test(name)),
  );
  const server = { type: 'local', command: genie, args: ['mcp'], env: own, tools: ['*'] };
  return {
    args: [
      '--plugin-dir',
      plugin,
      '--additional-mcp-config',
      JSON.stringify({ mcpServers: { genie: server } }),
    ],
    env: {
      COPILOT_CUSTOM_INSTRUCTIONS_DIRS: [env.COPILOT_CUSTOM_INSTRUCTIONS_DIRS, plugin].filter(Boolean).join(),
    },
    files: {
      'plugin/plugin.json': JSON.stringify({ name: 'genie', hooks: 'hooks.json' }),
      'plugin/hooks.json': JSON.stringify({ version: 1, hooks }),
      'plugin/.github/instructions/genie.instructions.md': identity,
    },
    hasIdentity: true,
  };
}
