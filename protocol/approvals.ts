import type { Presence } from './hosts';
import { revealed } from './text';

export const DECISIONS = ['allow', 'deny'] as const;
export type Decision = (typeof DECISIONS)[number];
/** `unknown`: its dialog was closed in the pane, and nothing shows which way. */
export type Outcome = Decision | 'unknown';

/**
 * `permission`: a provider's own dialog. `request`: made with `genie approval request`.
 * `action`: something that an agent asked genie to do for it.
 */
export type ApprovalKind = 'permission' | 'request' | 'action';

/** The `decided_by` of a request that waited in vain, and of one that did not wait because an earlier one had. */
export const TIMEOUT = 'timeout';
export const NOBODY_HOME = 'nobody-home';

export interface ApprovalView {
  id: string;
  kind: ApprovalKind;
  /** Both are set only on another host's. */
  host?: string;
  remote?: Presence;
  /** Null for a name that genie did not spawn. */
  agent_id: string | null;
  agent_name: string;
  /** The kind of subagent that asks, if the agent does not ask itself. */
  subagent?: string;
  tool_name: string;
  /** One line, with hidden characters made visible. It may be cut: `tool_input` is whole. */
  tool_input_preview: string;
  tool_input: Record<string, unknown>;
  /** Set if the call edits files. `approvals/show` tells what it would change in them. */
  edits_files?: true;
  /** The rules that `--always` would add: they cover this call and no other. */
  always: string[];
  /** While it is pending: the wider rules that `--always --similar` would add. */
  always_similar: string[];
  created_at: string;
  timeout_at: string | null;
  /** Null while it is pending. */
  decision: Outcome | null;
  /** An agent or a person, or `pane`, `rule`, `timeout`, `nobody-home` or `genie`. */
  decided_by: string | null;
  decided_at: string | null;
  reason: string | null;
  /** The rule that decided it. While it is pending: the ask or deny rule for which only a person may allow it. */
  rule: string | null;
}

export interface ResolvedApproval extends ApprovalView {
  /** With `always`: the rules, their repository (null for all), and the ids of the waiting requests that they allowed. */
  added?: { rules: string[]; repository: string | null; allowed: string[] };
}

/** What a pending request would do to one file. */
export interface FileChange {
  path: string;
  /** Its text now, empty if it is not there. Null if it can't be shown. */
  before: string | null;
  /** Null if that can't be foreseen. */
  after: string | null;
  /** What the lines alone do not say, such as a move, or why a side is null. */
  remarks: string[];
}

export interface ShownApproval {
  approval: ApprovalView;
  /** Null for an agent, for a decided request, and while `mark` is the one that the caller knows. */
  changes: { files: FileChange[]; mark: string } | null;
}

/** Every field, whole, with a command first. Values are indented, so that none can pass for another field. */
export function wholeInput({ tool_input: input }: Pick<ApprovalView, 'tool_input'>): string {
  const fields = Object.entries(input.command ? { command: input.command, ...input } : input).map(
    ([key, value]) => {
      const text = typeof value === 'string' ? value : JSON.stringify(value, null, 2);
      return `${key.replaceAll('\n', '\\n')}:\n  ${text.replaceAll('\n', '\n  ')}`;
    },
  );
  return revealed(fields.join('\n'));
}

/** Stands for the `rule` of a request to go outside the agent's sandbox. */
export const LEAVES_SANDBOX = 'the sandbox';

/** Why a pending request with this `rule` needs a person. */
export function describeDoubt(rule: string): string {
  if (rule === LEAVES_SANDBOX) return 'It leaves the sandbox';
  const asked = /^Ask\((.*)\)$/s.exec(rule)?.[1];
  return asked === undefined ? `It may fall under the deny rule ${rule}` : `The ask rule ${asked} covers it`;
}

/** The `decided_by` of Codex's own reviewer. */
export const AUTO_REVIEW = 'auto_review';
