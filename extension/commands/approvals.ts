import * as vscode from 'vscode';
import type { Decision } from '../../protocol/approvals';
import { revealed } from '../../protocol/text';
import type { Genie } from '../genie';
import type { ApprovalNeed, Need } from '../model/need';
import { sendVerdict } from '../ui/answers';
import { note, withProgress } from '../ui/notify';
import { NeedNode } from '../views/nodes/need-node';
import type { Verdict } from '../webviews/contracts';
import { approvalLine, ruleOffers, type RuleOffer } from '../wording/approval';
import { withoutIcons } from '../wording/inert';
import { whoNeeds } from '../wording/need';
import type { Run } from './command';
import { askForWords, whileWaiting } from './late';
import { opener, pickNeed } from './needs';

const isApproval = (need: Need): need is ApprovalNeed => need.kind === 'approval';
const HERE = 'In This Repository';
const EVERYWHERE = 'In Every Repository';
const PENDING = { among: isApproval, none: 'No request waits for approval.' };

export const showWholeInput = opener({ title: 'Show Whole Input', ...PENDING });

export const allow: Run = (genie, target) => decide(genie, target, 'Allow', 'allow');

export const deny: Run = (genie, target) => decide(genie, target, 'Deny', 'deny');

export const denyWithReason: Run = async (genie, target) => {
  const need = await pickNeed(genie, target, {
    title: 'Deny with Reason',
    ...PENDING,
    ifLate: 'Nothing was sent.',
  });
  if (!need) return;
  await askForWords(
    genie,
    need,
    {
      title: `Deny ${approvalLine(need.approval)}`,
      placeHolder: `Tell ${whoNeeds(need)} why, or what to do instead`,
      button: 'Deny',
    },
    (text) => resolve(genie, need, { decision: 'deny', reason: text.trim() || undefined }),
  );
};

export const alwaysAllow: Run = async (genie, target) => {
  const need = await pickNeed(genie, target, {
    title: 'Always Allow',
    among: (candidate): candidate is ApprovalNeed =>
      isApproval(candidate) && ruleOffers(candidate.approval).length > 0,
    none: 'No request waits that a rule could cover.',
    ifLate: 'No rule was added.',
  });
  if (!need || showsWholeFirst(genie, need)) return;
  const offer = await whileWaiting(genie, need, (token) => pickOffer(ruleOffers(need.approval), token));
  if (!offer) return;
  const settings = need.approval.remote
    ? `the Genie settings of the host ${need.approval.host ?? ''}`
    : 'your Genie settings';
  const detail = [
    `${whoNeeds(need)} asks for: ${approvalLine(need.approval)}`,
    `This allows it, and saves for all agents in ${settings}:`,
    revealed(offer.rules.join('\n')),
  ].join('\n\n');
  const scope = await vscode.window.showWarningMessage(
    'Always allow this?',
    { modal: true, detail },
    HERE,
    EVERYWHERE,
  );
  if (!scope) return;
  await resolve(genie, need, {
    decision: 'allow',
    always: true,
    similar: offer.similar,
    everywhere: scope === EVERYWHERE,
  });
};

async function pickOffer(
  offers: RuleOffer[],
  token: vscode.CancellationToken,
): Promise<RuleOffer | undefined> {
  if (offers.length === 1) return offers[0];
  const items = offers.map((offer) => ({
    ...offer,
    description: withoutIcons(revealed(offer.rules.join(', '))),
  }));
  return vscode.window.showQuickPick(
    items,
    {
      title: 'Always Allow',
      placeHolder: 'Choose what the rule covers',
      ignoreFocusOut: true,
    },
    token,
  );
}

async function decide(genie: Genie, target: unknown, title: string, decision: Decision): Promise<void> {
  const need = await pickNeed(genie, target, { title, ...PENDING, ifLate: `Your ${title} was not used.` });
  if (!need) return;
  if (target instanceof NeedNode && genie.needsView.hasJustMoved(need.id))
    note('That row has just moved under the pointer. Check it, then click again.');
  else if (decision === 'deny' || !showsWholeFirst(genie, need)) await resolve(genie, need, { decision });
}

/** An edit, or a request whose line is cut, can be allowed only where all of it shows. */
function showsWholeFirst({ panels }: Genie, { approval }: ApprovalNeed): boolean {
  if (!approval.edits_files && !approval.tool_input_preview.endsWith('…')) return false;
  panels.showApprovals().select(approval.id);
  const why = approval.edits_files
    ? 'Its row does not show the change.'
    : 'This request is longer than its row.';
  note(`${why} Read it here, then decide.`);
  return true;
}

async function resolve(
  { connection }: Genie,
  need: ApprovalNeed,
  verdict: Omit<Verdict, 'id'>,
): Promise<void> {
  const request = connection.from(need.workspace);
  await withProgress(
    'Answering…',
    sendVerdict(request, whoNeeds(need), { id: need.approval.id, ...verdict }),
  );
}
