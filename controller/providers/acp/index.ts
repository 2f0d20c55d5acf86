import { editsOf as editsOfTool } from '../claude/edits';
import { editsOf as editsOfPatch } from '../codex/edits';
import type { Provider } from '../provider';
import type { AcpAgent } from './agents';
import { limitReset } from './bridge/failures';
import { planLaunch } from './launch';
import { BRIDGE_REPORTS } from './reports';
import { SANDBOX_NOTE } from './sandbox-shell';
import { bridgeLogFormat } from './transcript';

/** An agent that speaks the Agent Client Protocol, behind a bridge. */
export function acpProvider(name: string, acp: AcpAgent): Provider {
  const { label, installHint, testedVersions, command, dialect, files, sandbox } = acp;
  return {
    name,
    label,
    converses: true,
    installHint,
    ...(testedVersions && { testedVersions }),
    bridge: { seesEveryCall: dialect.guard !== 'none' },
    ...(files && { files }),
    ...(sandbox && { sandboxNote: SANDBOX_NOTE, sandboxFlags: sandbox.clashingFlags }),
    logFormat: bridgeLogFormat,
    ...(!acp.tellsAllTokens && { usageIsLowerBound: true }),
    modes: ['plan', 'dontAsk', 'manual', 'default', 'acceptEdits', 'bypassPermissions'],
    verbsNote: "Genie's verbs are also tools of the MCP server `genie`.",

    defaultCommand: () => command[0] ?? '',
    planLaunch: (request) => planLaunch(acp, request),

    ...BRIDGE_REPORTS,
    limitReset: (_agent, failure) => Promise.resolve(limitReset(failure)),
    // A bridge gives each call the form that it has on one of these two.
    editsOf: (call) => [...editsOfTool(call), ...editsOfPatch(call)],
    // The bridge itself tells what the agent is doing.
    observe: () => ({ state: 'unknown', background: false, dialog: null, inputBox: 'hidden' }),
    commandOutput: (screen) => screen.text,
  };
}
