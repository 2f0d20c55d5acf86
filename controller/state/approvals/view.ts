import type { ApprovalView } from '../../../protocol/approvals';
import { oneLine, revealed } from '../../../protocol/text';
import type { Approval } from '../../entities/approval';
import { suggestSimilar } from '../../domain/rules/suggest';
import type { ToolUse } from '../../domain/tool-use';

const PREVIEW_LENGTH = 500;
const MAX_READ = 16 * PREVIEW_LENGTH;

/** The part of a call that says most: its command, its files, or its one argument. */
export function subjectOf({ command, files, input }: ToolUse): string {
  const values = Object.values(input);
  const only = values.length === 1 ? values[0] : input.url;
  return command ?? files?.paths.join(', ') ?? (typeof only === 'string' ? only : JSON.stringify(input));
}

export function previewOf(call: ToolUse): string {
  const whole = subjectOf(call).trim();
  const subject = whole.length > MAX_READ ? `${whole.slice(0, MAX_READ)}…` : whole;
  // A line break ends a command, so it must not read as a space.
  return oneLine(revealed(subject).replace(/\s*\n\s*/g, ' ⏎ '), PREVIEW_LENGTH);
}

/** No allow rule answers a request, genie's own actions other than commands, or what is for a person alone. */
export function mayGetRules({ kind, call, rule }: Pick<Approval, 'kind' | 'call' | 'rule'>): boolean {
  return rule === null && (kind === 'permission' || call.command !== undefined);
}

export function approvalView(approval: Approval): ApprovalView {
  return {
    id: approval.id,
    kind: approval.kind,
    agent_id: approval.agentId,
    agent_name: approval.agentName,
    ...(approval.call.subagent !== undefined && { subagent: oneLine(approval.call.subagent, 80) }),
    tool_name: approval.call.tool,
    tool_input_preview: previewOf(approval.call),
    tool_input: approval.call.input,
    ...(approval.call.files?.access === 'Edit' && { edits_files: true }),
    always: approval.always,
    always_similar: mayGetRules(approval) && !approval.decision ? suggestSimilar(approval.call) : [],
    created_at: approval.createdAt.toISOString(),
    timeout_at: approval.timeoutAt?.toISOString() ?? null,
    decision: approval.decision,
    decided_by: approval.decidedBy,
    decided_at: approval.decidedAt?.toISOString() ?? null,
    reason: approval.reason,
    rule: approval.rule,
  };
}
