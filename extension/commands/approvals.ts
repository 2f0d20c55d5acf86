import type { Decision } from '../../protocol/approvals';
import { revealed } from '../../protocol/text';
import type { Genie } from '../genie';
import type { ApprovalNeed, Need } from '../model/need';
import { agrees, note, withProgress } from '../ui/notify';
import { NeedNode } from '../views/nodes/need-node';
import { approvalLine } from '../wording/approval';
import { whoNeeds } from '../wording/need';
import type { Run } from './command';
import { askAndSend } from './drafts';
import { opener, pickNeed, sendAnswer } from './needs';

const isApproval = (need: Need): need is ApprovalNeed => need.kind === 'approval';
const PENDING = { among: isApproval, none: 'No request waits for approval.' };

export const showWholeInput = opener({ title: 'Show Whole Input', ...PENDING });

export const allow: Run = (genie, target) => decide(genie, target, 'Allow', 'allow');

export const deny: Run = (genie, target) => decide(genie, target, 'Deny', 'deny');

export const denyWithReason: Run = async (genie, target) => {
  const need = await pickNeed(genie, target, { title: 'Deny with Reason', ...PENDING });
  if (!need) return;
  await askAndSend(
    need.id,
    {
      title: `Deny ${approvalLine(need.approval)}`,
      placeHolder: `Tell ${whoNeeds(need)} why, or what to do instead`,
    },
    (text) => resolve(genie, need, { decision: 'deny', reason: text.trim() || undefined }),
  );
};

export const alwaysAllow: Run = async (genie, target) => {
  const need = await pickNeed(genie, target, {
    title: 'Always Allow',
    among: (candidate): candidate is ApprovalNeed =>
      isApproval(candidate) && candidate.approval.always.length > 0,
    none: 'No request waits that a rule could cover.',
  });
  if (!need || showsWholeFirst(genie, need)) return;
  const settings = need.approval.remote
    ? `the Genie settings of the host ${need.approval.host ?? ''}`
    : 'your Genie settings';
  const detail = [
    `${whoNeeds(need)} asks for: ${approvalLine(need.approval)}`,
    `This allows it, and adds to permissions.allow in ${settings}, for every agent and repository:`,
    revealed(need.approval.always.join('\n')),
  ].join('\n\n');
  if (await agrees('Always allow this?', detail, 'Always Allow'))
    await resolve(genie, need, { decision: 'allow', always: true });
};

async function decide(genie: Genie, target: unknown, title: string, decision: Decision): Promise<void> {
  const need = await pickNeed(genie, target, { title, ...PENDING });
  if (!need) return;
  if (target instanceof NeedNode && genie.needsView.hasJustMoved(need.id))
    note('That row has just moved under the pointer. Check it, then click again.');
  else if (decision === 'deny' || !showsWholeFirst(genie, need)) await resolve(genie, need, { decision });
}

/** A request whose line is cut can be allowed only where all of it shows. */
function showsWholeFirst({ panels }: Genie, { approval }: ApprovalNeed): boolean {
  if (!approval.tool_input_preview.endsWith('…')) return false;
  panels.showApprovals().select(approval.id);
  note('This request is longer than its row. Read it here, then decide.');
  return true;
}

function resolve(
  { connection }: Genie,
  need: ApprovalNeed,
  verdict: { decision: Decision; reason?: string; always?: boolean },
): Promise<void> {
  const sending = connection.from(need.workspace)('approvals/resolve', { id: need.approval.id, ...verdict });
  return sendAnswer(
    withProgress('Answering…', sending),
    `${verdict.decision === 'allow' ? 'Allowed' : 'Denied'} the request of ${whoNeeds(need)}.`,
  );
}
