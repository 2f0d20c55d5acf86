import { z } from 'zod';
import type { CallReply, AgentEvent } from '../domain/provider-signals';
import type { ToolUse } from '../domain/tool-use';
import { withoutGuard } from './command-guard';

/** A field of an unexpected type reads as missing: a new provider version must not break the rest. */
const text = z.string().optional().catch(undefined);

const payloadSchema = z.object({
  hook_event_name: z.string(),
  session_id: text,
  transcript_path: text,
  model: text,
  /** Set when a subagent fired the hook. */
  agent_id: text,
  agent_type: text,
  cwd: text,
  prompt: text,
  prompt_id: text,
  turn_id: text,
  tool_name: text,
  tool_input: z.record(z.string(), z.unknown()).optional().catch(undefined),
  last_assistant_message: text,
  background_tasks: z.array(z.unknown()).optional().catch(undefined),
  session_crons: z.array(z.unknown()).optional().catch(undefined),
  error: text,
});

/** The fields that Claude Code's and Codex's hooks share. */
export type HookPayload = z.output<typeof payloadSchema>;

/** The conversation that a hook names, followed by the provider's own reading of its event. */
export function signalsOf(
  raw: unknown,
  readEvent: (payload: HookPayload) => AgentEvent | null,
): AgentEvent[] {
  const { data: payload } = payloadSchema.safeParse(raw);
  if (!payload) return [];
  const event = readEvent(payload);
  const isSubagent = payload.agent_id !== undefined;
  // A subagent's tool calls and dialogs are the agent's; its turns and its conversation are not.
  if (isSubagent && event && 'call' in event)
    return [{ ...event, call: { ...event.call, subagent: payload.agent_type ?? 'subagent' } }];
  if (isSubagent) return event?.type === 'dialog-expected' ? [event] : [];
  const signals: AgentEvent[] = [];
  if (payload.session_id) {
    signals.push({
      type: 'conversation',
      session: payload.session_id,
      transcript: payload.transcript_path ?? null,
      model: payload.model ?? null,
    });
  }
  return event ? [...signals, event] : signals;
}

export function plainToolUse({ tool_name: tool = '', tool_input: input = {}, cwd }: HookPayload): ToolUse {
  // Claude Code's Monitor runs a shell command too.
  const runsCommand = (tool === 'Bash' || tool === 'Monitor') && typeof input.command === 'string';
  if (!runsCommand) return { tool, input };
  const command = withoutGuard(String(input.command));
  return { tool, input: { ...input, command }, command, cwd };
}

export function prompted({ prompt = '', prompt_id, turn_id }: HookPayload): AgentEvent {
  return { type: 'prompt', text: prompt, turn: turn_id ?? prompt_id };
}

export function turnEnded(payload: HookPayload): AgentEvent {
  return {
    type: 'turn-ended',
    background: Boolean(payload.background_tasks?.length),
    interrupted: payload.hook_event_name === 'Interrupt',
    reply: payload.last_assistant_message ?? null,
    turn: payload.turn_id ?? payload.prompt_id,
    ...(payload.session_crons && { hasScheduledJobs: payload.session_crons.length > 0 }),
  };
}

/** Both agents take the same JSON; `onDoubt` is what each can do about a call that needs a person's look. */
export function hookOutput(reply: CallReply, onDoubt: 'ask' | 'deny'): unknown {
  if (reply.type === 'allow' || reply.type === 'deny') {
    const { type: behavior, ...rest } = reply;
    return { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior, ...rest } } };
  }
  const permissionDecision = reply.type === 'block' ? 'deny' : onDoubt;
  return {
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision,
      permissionDecisionReason: reply.message,
    },
  };
}

/** Both agents show the model what these two hooks answer. A subagent's would show it to the subagent. */
export function contextCarrier(raw: unknown): ((text: string) => unknown) | null {
  const { hook_event_name: hookEventName = '', agent_id: subagent } = payloadSchema.safeParse(raw).data ?? {};
  if (subagent !== undefined || !['UserPromptSubmit', 'PostToolUse'].includes(hookEventName)) return null;
  return (additionalContext) => ({ hookSpecificOutput: { hookEventName, additionalContext } });
}
