// Codex logs no item for a call that never started, and a script can swallow the error that it gets instead.
// So genie's hook adds a note to the conversation, which Codex does log.
import type { Fields } from '../../../protocol/fields';
import type { Entry, ToolCall } from '../../../protocol/transcripts';
import { asFields, asList, asText, describeCall } from '../../domain/log-format';
import type { CallReply } from '../../domain/provider-signals';
import { hookOutput } from '../hook-payload';
import { patchedFiles } from '../../domain/rules/patch';

const NOTE = /^genie blocked this call: (\{.*\})$/s;
const OWN_REASON = 'genie: ';
/** Codex moves a long note to a file. */
const MAX_TEXT_LENGTH = 1500;
const SCRIPT_ERROR = 'Script error:\n';
/** What Codex says of a call that a hook, one of its own rules or its reviewer has refused. */
const REFUSAL =
  /^(?:(?:Command|Tool call) blocked by PreToolUse hook: |(\w+) failed\b.{0,200}?\bRejected\()/s;

/** A hook can't make Codex ask, so a doubt blocks too. */
export function codexHookOutput(reply: CallReply, payload: unknown): unknown {
  if (reply.type === 'allow' || reply.type === 'deny') return hookOutput(reply, 'deny');
  const hook = asFields(payload);
  const name = asText(hook.tool_name);
  const files = name === 'apply_patch' ? patchedFiles(asText(asFields(hook.tool_input).command)) : [];
  const whole = files.length > 0 ? `${name}: ${files.join(', ')}` : describeCall(name, hook.tool_input);
  const call =
    whole.length > MAX_TEXT_LENGTH
      ? `${whole.slice(0, MAX_TEXT_LENGTH).replace(/\p{Surrogate}$/u, '')}…`
      : whole;
  return {
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision: 'deny',
      permissionDecisionReason: `${OWN_REASON}${reply.message}`,
      additionalContext: `genie blocked this call: ${JSON.stringify({ call, reason: reply.message })}`,
    },
  };
}

/** The entries of the calls that this `response_item` shows to have been blocked. */
export function blockedCallsIn(item: Fields, timestamp: string): Entry[] {
  const id = asText(item.id) || asText(item.call_id) || timestamp;
  if (item.role === 'developer')
    return textsOf(item.content).flatMap((text) => readNote(text, id, timestamp));
  if (!asText(item.type).endsWith('_call_output')) return [];
  const error =
    typeof item.output === 'string'
      ? item.output
      : (textsOf(item.output).findLast((text) => text.startsWith(SCRIPT_ERROR)) ?? '').slice(
          SCRIPT_ERROR.length,
        );
  const refusal = REFUSAL.exec(error);
  if (!refusal || error.startsWith(OWN_REASON, refusal[0].length)) return [];
  // The call itself is in an earlier line, inside a script.
  const name = refusal[1] ?? 'exec';
  return blocked({ id, name, input: {} }, name, error, timestamp);
}

function textsOf(blocks: unknown): string[] {
  return asList(blocks).map((block) => asText(asFields(block).text));
}

function readNote(note: string, id: string, timestamp: string): Entry[] {
  const json = NOTE.exec(note)?.[1];
  if (json === undefined) return [];
  let fields: Fields;
  try {
    fields = asFields(JSON.parse(json));
  } catch {
    return [];
  }
  const text = asText(fields.call);
  const [name = ''] = text.split(': ', 1);
  const subject = text.slice(name.length + 2);
  const call: ToolCall =
    name === 'Bash'
      ? { id, name, input: { command: subject }, command: subject }
      : { id, name, input: subject === '' ? {} : { subject } };
  return blocked(call, text, asText(fields.reason), timestamp);
}

function blocked(toolCall: ToolCall, text: string, reason: string, timestamp: string): Entry[] {
  return [
    { role: 'tool_call', timestamp, text, toolCall },
    { role: 'tool_result', timestamp, text: reason, toolResult: { callId: toolCall.id }, isError: true },
  ];
}
