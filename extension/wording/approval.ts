import { answeredBy } from '../../protocol/answerers';
import { AUTO_REVIEW, type ApprovalView } from '../../protocol/approvals';
import { revealed } from '../../protocol/text';
import { REMARKS } from '../../protocol/whole-request';
import { withoutLinks } from './inert';
import { relativeTo } from './paths';

/** What a notification shows without scrolling. */
const MAX_NOTIFIED_LENGTH = 200;

/** One line, which may be cut: a command as it is, anything else after its tool's name, with a file relative to `folder`. */
export function approvalLine(
  { tool_name: tool, tool_input_preview: preview }: Pick<ApprovalView, 'tool_name' | 'tool_input_preview'>,
  folder?: string,
): string {
  if (tool === 'Bash') return revealed(preview);
  const parts = preview.split(', ').map((part) => relativeTo(folder, part));
  return revealed(`${tool}: ${parts.join(', ')}`);
}

/** Whether `approvalLine`, put in a notification, is letter for letter all that is asked for. */
export function fitsInNotification(approval: ApprovalView): boolean {
  const line = approvalLine(approval);
  const [only, ...more] = Object.entries(approval.tool_input).filter(([key]) => !REMARKS.includes(key));
  return (
    only?.[1] === approval.tool_input_preview &&
    more.length === 0 &&
    line.endsWith(approval.tool_input_preview) &&
    line.length <= MAX_NOTIFIED_LENGTH &&
    withoutLinks(line) === line
  );
}

/** The rules that Always Allow can add: those for just this call first, then the wider ones. */
export function ruleOffers({ always, always_similar: wider }: ApprovalView): RuleOffer[] {
  const offers = [
    { rules: always, similar: false, label: 'Just this' },
    { rules: wider, similar: true, label: 'Similar ones too' },
  ];
  return offers.filter(({ rules }) => rules.length > 0);
}

export interface RuleOffer {
  rules: string[];
  similar: boolean;
  label: string;
}

export type Decided = Pick<ApprovalView, 'decision' | 'decided_by' | 'rule' | 'reason'>;

/** `Denied in the editor: Use make instead`, or `Allowed by the rule Bash(ls)`. */
export function describeDecision(
  { decision, decided_by: by, rule, reason }: Decided,
  inEditor = answeredBy('editor'),
): string {
  if (decision === 'unknown' && by === AUTO_REVIEW)
    return revealed(`Left to Codex's automatic review. ${reason ?? 'Its call has not been seen to end.'}`);
  if (decision === 'unknown') return "Answered in the agent's terminal; it is unknown how";
  const who = by === 'editor' ? inEditor : answeredBy(by);
  const isAdded = decision === 'allow' && by !== 'rule' && rule !== null;
  const how = isAdded
    ? `${who}, adding the rule ${rule}`
    : by === 'rule' && rule
      ? `by the rule ${rule}`
      : who;
  return revealed(`${decision === 'allow' ? 'Allowed' : 'Denied'} ${how}${reason ? `: ${reason}` : ''}`);
}
