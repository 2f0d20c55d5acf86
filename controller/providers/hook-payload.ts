import { z } from 'zod';
import type { Signal } from './signals';

/** A field of an unexpected type reads as missing: a new provider version must not break the rest. */
const text = z.string().optional().catch(undefined);

const payloadSchema = z.object({
  hook_event_name: z.string(),
  session_id: text,
  transcript_path: text,
  model: text,
  /** Set when a subagent fired the hook. */
  agent_id: text,
  prompt: text,
  last_assistant_message: text,
  background_tasks: z.array(z.unknown()).optional().catch(undefined),
  error: text,
});

/** The fields that Claude Code's and Codex's hooks share. */
export type HookPayload = z.output<typeof payloadSchema>;

/** The conversation that a hook names, followed by the provider's own reading of its event. */
export function signalsOf(raw: unknown, readEvent: (payload: HookPayload) => Signal | null): Signal[] {
  const { data: payload } = payloadSchema.safeParse(raw);
  if (!payload) return [];
  const event = readEvent(payload);
  const isSubagent = payload.agent_id !== undefined;
  // A subagent's dialogs are the agent's; its turns and its conversation are not.
  if (isSubagent) return event?.type === 'dialog-expected' || event?.type === 'tool-ended' ? [event] : [];
  const signals: Signal[] = [];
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
