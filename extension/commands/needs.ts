import * as vscode from 'vscode';
import { toGenieError } from '../../protocol/client';
import type { Genie } from '../genie';
import { isTeamNeed, type Need } from '../model/need';
import { confirm, note } from '../ui/notify';
import { NeedNode } from '../views/nodes/need-node';
import { TOO_LATE } from '../wording/approval';
import { withoutIcons } from '../wording/inert';
import { describeNeed, lookOfNeed, mailReport, whoNeeds } from '../wording/need';
import { showLastScreen } from './agents';
import type { Run } from './command';
import { openTranscript } from './panels';
import { pickOne } from './pick-one';

const GONE = 'That no longer waits for you.';

interface NeedChoice<Kind extends Need> {
  title: string;
  among: (need: Need) => need is Kind;
  /** What to say when there are none. */
  none: string;
}

/** The need of a row or a notification, if it still waits; else one that the user picks. */
export async function pickNeed<Kind extends Need>(
  genie: Genie,
  target: unknown,
  { title, among, none }: NeedChoice<Kind>,
): Promise<Kind | undefined> {
  const candidates = genie.needs.all.filter(among);
  const id = target instanceof NeedNode ? target.id : target;
  if (typeof id === 'string') {
    const need = candidates.find((candidate) => candidate.id === id);
    if (!need) note(GONE);
    return need;
  }
  if (candidates.length === 0) {
    note(none);
    return undefined;
  }
  const items = candidates.map((need) => ({
    id: need.id,
    label: `$(${lookOfNeed(need).icon}) ${withoutIcons(whoNeeds(need))}`,
    detail: withoutIcons(describeNeed(need)),
  }));
  const picked = await pickOne(items, { title, matchOnDetail: true });
  return picked && pickNeed(genie, picked.id, { title, among, none });
}

/** Gives `ask` a token that closes its quick pick when the need is dealt with elsewhere. */
export async function whileWaiting<Result>(
  { needs }: Genie,
  { id }: Need,
  ask: (token: vscode.CancellationToken) => Thenable<Result>,
): Promise<Result> {
  const source = new vscode.CancellationTokenSource();
  const listener = needs.onDidChange(() => {
    if (!needs.find(id)) source.cancel();
  });
  try {
    return await ask(source.token);
  } finally {
    if (source.token.isCancellationRequested) note(GONE);
    listener.dispose();
    source.dispose();
  }
}

/** Sends an answer. Losing to another answer is no error. */
export async function sendAnswer(sending: Promise<unknown>, confirmation: string): Promise<void> {
  try {
    await sending;
    confirm(confirmation);
  } catch (error) {
    const { code } = toGenieError(error);
    if (code !== 'stale_prompt' && code !== 'already_resolved') throw error;
    note(TOO_LATE);
  }
}

/** Shows what there is to read about a need. It decides nothing. */
async function open(genie: Genie, need: Need): Promise<void> {
  genie.needsView.select(need.id, need.kind === 'mail');
  if (need.kind === 'approval') genie.panels.showApprovals().select(need.approval.id);
  else if (isTeamNeed(need)) genie.panels.showTeam(need.team);
  else if (need.kind === 'mail')
    await genie.reports.show(`Mail ${need.message.id.slice(0, 8)}`, mailReport(need), { wraps: true });
  else await (need.kind === 'failed' ? showLastScreen : openTranscript)(genie, need.agent.id);
  if (need.kind === 'finished') genie.needs.markSeen([need]);
}

export function opener(choice: NeedChoice<Need>): Run {
  return async (genie, target) => {
    const need = await pickNeed(genie, target, choice);
    if (need) await open(genie, need);
  };
}

const ANY = { among: (need: Need): need is Need => Boolean(need), none: 'Nothing needs you.' };

export const openNeed = opener({ title: 'Show What Needs You', ...ANY });

/** Goes round, starting with what has waited longest. */
export const nextNeedsYou: Run = async (genie) => {
  const waiting = genie.needs.all;
  const current = waiting.findIndex(({ id }) => id === genie.needsView.currentId);
  const need = waiting[(current + 1) % waiting.length];
  if (need) await open(genie, need);
  else confirm(ANY.none);
};

/** Without a row, it clears all that only wants to be noticed. */
export const markSeen: Run = ({ needs }, target) => {
  needs.markSeen(target instanceof NeedNode ? [target.need] : needs.all);
  return Promise.resolve();
};

export const markAllSeen: Run = (genie) => markSeen(genie, undefined);
