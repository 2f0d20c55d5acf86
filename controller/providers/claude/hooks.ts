import { z } from 'zod';
import { PERMISSION_MODES } from '../../../protocol/agents';
import { shellQuote } from '../../../protocol/text';
import { prompted, signalsOf, turnEnded, type HookPayload } from '../hook-payload';
import type { AgentEvent, TurnFailure } from '../../domain/provider-signals';
import { asText } from '../../domain/log-format';
import { questionsOf } from '../questions';
import { SEND_TOOL } from './send-message';
import { toolUseOf } from './tool-use';

/** Claude Code opens a dialog at start-up for an event name that it does not know. */
const HOOK_EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PermissionRequest',
  'PostToolUse',
  'PostToolUseFailure',
  'PostToolBatch',
  'Stop',
  'StopFailure',
  'Interrupt',
] as const;

/** Not a subagent's, which may have a mode of its own. */
const modeSchema = z.object({
  permission_mode: z.enum(PERMISSION_MODES),
  agent_id: z.undefined().optional(),
});

const WEEK_SECONDS = 7 * 86_400;

/** The start-up hook empties the file `unproven`. */
export function hookConfig(hookCommand: string, unproven: string): object {
  const special: Record<string, object> = {
    PreToolUse: { command: `${hookCommand} guard` },
    PermissionRequest: { command: `${hookCommand} wait`, timeout: WEEK_SECONDS },
    // Under a budget, these wait for as long as no controller runs.
    UserPromptSubmit: { timeout: WEEK_SECONDS },
    PostToolBatch: { timeout: WEEK_SECONDS },
    Stop: { timeout: WEEK_SECONDS },
  };
  const entries = HOOK_EVENTS.map((event) => [
    event,
    [{ hooks: [{ type: 'command', command: hookCommand, ...special[event] }] }],
  ]);
  // The guard also answers for a diverted message while no controller runs.
  const PostToolUse = [
    { matcher: `^(?!${SEND_TOOL}$)`, hooks: [{ type: 'command', command: hookCommand }] },
    { matcher: SEND_TOOL, hooks: [{ type: 'command', command: `${hookCommand} guard` }] },
  ];
  const command = `: > ${shellQuote(unproven)}; ${hookCommand}`;
  // At a fresh start the hook is asynchronous, so that start-up does not wait. When a
  // conversation is replaced it is not, so that it stays in order with other hooks.
  const SessionStart = [
    { matcher: '^(?!startup$)', hooks: [{ type: 'command', command }] },
    { matcher: 'startup', hooks: [{ type: 'command', command, async: true }] },
  ];
  return { hooks: { ...(Object.fromEntries(entries) as object), SessionStart, PostToolUse } };
}

export function readHook(payload: unknown): AgentEvent[] {
  const mode = modeSchema.safeParse(payload).data?.permission_mode;
  return [...(mode ? [{ type: 'mode', mode } as const] : []), ...signalsOf(payload, readEvent)];
}

function readEvent(payload: HookPayload): AgentEvent | null {
  switch (payload.hook_event_name) {
    case 'UserPromptSubmit':
      return prompted(payload);
    case 'PreToolUse':
      return { type: 'tool-starting', call: toolUseOf(payload) };
    case 'PermissionRequest':
      return dialogOf(payload) ?? { type: 'permission', call: toolUseOf(payload) };
    case 'PostToolUse':
    case 'PostToolUseFailure':
      return { type: 'tool-ended', call: toolUseOf(payload) };
    case 'Stop':
    case 'Interrupt':
      return turnEnded(payload);
    case 'StopFailure':
      return { type: 'turn-failed', failure: failureOf(payload) };
    default:
      return null;
  }
}

/** Questions and plans come as requests for permission, but no rule may answer them. */
function dialogOf(payload: HookPayload): AgentEvent | null {
  const { tool_name: tool, tool_input: input } = payload;
  if (tool === 'AskUserQuestion')
    return { type: 'dialog-expected', tool, contents: questionsOf(payload, 'Type something else') };
  if (tool !== 'ExitPlanMode') return null;
  const text = asText(input?.plan).trim();
  return { type: 'dialog-expected', tool, contents: text === '' ? [] : [{ type: 'plan', text }] };
}

function failureOf({
  error = 'unknown',
  last_assistant_message: text = `API error: ${error}`,
}: HookPayload): TurnFailure {
  // A plain 429 is the server asking for a slower pace, not a used-up plan.
  const isLimit = error === 'rate_limit' && (!text.startsWith('API Error') || /usage limit/i.test(text));
  const isPassing =
    ['rate_limit', 'server_error', 'overloaded'].includes(error) ||
    /connect|timed? ?out|overloaded/i.test(text);
  return { reason: isLimit ? 'limit' : 'error', text, isPassing, at: new Date().toISOString() };
}
