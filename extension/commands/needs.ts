import type { Genie } from '../genie';
import { isTeamNeed, type Need } from '../model/need';
import { confirm, note } from '../ui/notify';
import { NeedNode } from '../views/nodes/need-node';
import { withoutIcons } from '../wording/inert';
import { describeNeed, lookOfNeed, mailReport, whoNeeds } from '../wording/need';
import { showLastScreen } from './agents';
import type { Run } from './command';
import { tellOfEnd } from './late';
import { openTranscript } from './panels';
import { pickOne } from './pick-one';

interface NeedChoice<Kind extends Need> {
  title: string;
  among: (need: Need) => need is Kind;
  /** What to say when there are none. */
  none: string;
  /** What to say first if the chosen one has been answered meanwhile. */
  ifLate?: string;
}

/** The need of a row or a notification, if it still waits; else one that the user picks. */
export async function pickNeed<Kind extends Need>(
  genie: Genie,
  target: unknown,
  choice: NeedChoice<Kind>,
): Promise<Kind | undefined> {
  const { title, among, none, ifLate = '' } = choice;
  const candidates = genie.needs.all.filter(among);
  const id = target instanceof NeedNode ? target.id : target;
  if (typeof id === 'string') {
    const need = candidates.find((candidate) => candidate.id === id);
    if (!need) await tellOfEnd(genie, id, ifLate);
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
  return picked && pickNeed(genie, picked.id, choice);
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
