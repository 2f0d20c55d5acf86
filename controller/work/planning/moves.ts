// What follows when a planner's turn has ended. Pure.
//
// drafting ─ errors, or doubts that it has not heard yet ─▶ drafting (it is sent back)
// drafting ─ a question, or an interruption ─▶ waiting
// drafting ─ errors after the last correction ─▶ stuck
// drafting ─ no errors ─▶ ready
// any state ─ mail from the person, or a turn that genie did not ask for ─▶ drafting
import type { Planning } from '../../domain/planning';
import type { Draft } from './draft';
import { advice, correction, readyNotice, stuckNotice } from './wording';

const MAX_CORRECTIONS = 3;
const MAX_ADVICES = 2;

export const NEW_ROUND = { state: 'drafting', corrections: 0, advices: 0, question: null } as const;

export interface TurnEnd {
  draft: Draft;
  planner: string;
  wasInterrupted: boolean;
  /** For the mail that may follow. */
  mailId: string;
}

/** Whether the draft has checks that must be tried before `afterTurn` can judge it. */
export function needsTrial({ trial }: Planning, { errors, checks }: Draft): boolean {
  return errors.length === 0 && checks.some((check) => !trial?.commands.includes(check));
}

export function afterTurn(
  before: Planning,
  { draft, planner, wasInterrupted, mailId: id }: TurnEnd,
): Planning {
  const planning = { ...before, checked: draft.digest };
  const { corrections, advices, told, trial } = planning;
  const sendBack = (body: string, changes: Partial<Planning>): Planning => ({
    ...planning,
    ...changes,
    outbox: { id, to: 'planner', body },
  });
  const tell = (state: Planning['state'], body: string): Planning => ({
    ...planning,
    state,
    outbox: { id, to: 'person', body },
    notice: { id, body, digest: draft.digest },
  });

  // A planner that has written something is checked, whatever it has said to the person.
  const hasOnlyAsked = before.question !== null && (draft.digest === null || draft.digest === before.checked);
  if (wasInterrupted || (hasOnlyAsked && draft.errors.length > 0)) return { ...planning, state: 'waiting' };
  if (draft.errors.length > 0) {
    return corrections < MAX_CORRECTIONS
      ? sendBack(correction(planning, draft), { corrections: corrections + 1 })
      : tell('stuck', stuckNotice(planning, draft, planner));
  }

  const isNews = (doubt: string): boolean => !told.includes(withoutLine(doubt));
  const warnings = draft.warnings.filter(isNews);
  const passing = draft.checks.filter((check) => trial?.passing.includes(check) && isNews(check));
  const doubts = [...warnings, ...passing].map(withoutLine);
  if (doubts.length === 0 || advices >= MAX_ADVICES)
    return tell('ready', readyNotice(planning, draft, planner));
  return sendBack(advice(planning, warnings, passing), { advices: advices + 1, told: [...told, ...doubts] });
}

/** A warning stays the same when its line moves. */
function withoutLine(doubt: string): string {
  return doubt.replace(/^Line \d+: /, '');
}
