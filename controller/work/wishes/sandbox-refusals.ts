// A check, a set-up or a git hook that the sandbox made fail: what a person is told, and how they open what it needs.
import { GenieError, messageOf } from '../../../protocol/errors';
import { offeredIn, type SandboxOpening, type SandboxRefusal } from '../../../protocol/sandbox';
import { oneLine, shellQuote } from '../../../protocol/text';
import type { Run } from '../../domain/run';
import { MAX_SHOWN, sentenceAbout } from '../../state/sandboxes/diagnosis';
import type { Fact } from './facts';
import type { Outcome } from './validation';

/** Tells one question to a person from another. */
export function questionOf({ opening, note = '' }: SandboxRefusal): string {
  return opening ? `${opening.setting} ${opening.value}` : note;
}

/** A person is asked about each refusal once. After that, the failure goes to the agent, whose code may have to do without. */
function unanswered({ answered = [] }: Run, refusals: SandboxRefusal[] = []): SandboxRefusal[] {
  return refusals.filter((refusal) => !answered.includes(questionOf(refusal)));
}

/** What the sandbox refused the set-up or the hook whose failure this is. */
function refusedIn(error: unknown): SandboxRefusal[] | undefined {
  return error instanceof GenieError ? (error.details.bySandbox as SandboxRefusal[] | undefined) : undefined;
}

/** Whether the sandbox caused this error, so that it must block the team and cost no agent a try. */
export function isForPerson(run: Run, error: unknown): boolean {
  const isUnavailable = error instanceof GenieError && error.code === 'sandbox_unavailable';
  return isUnavailable || unanswered(run, refusedIn(error)).length > 0;
}

/** Blocks the team with this error, and offers to open what the sandbox refused, if that caused it. */
export function blockedBy(error: unknown): Fact {
  const refused = refusedIn(error)?.slice(0, MAX_SHOWN);
  return { type: 'team-blocked', reason: messageOf(error), ...(refused && { refused }) };
}

/** Blocks the team, if the sandbox made one of these checks fail. */
export function blockedBySandbox(run: Run, outcomes: Outcome[]): Fact | null {
  const blamed = outcomes.filter(({ refusals }) => unanswered(run, refusals).length > 0);
  const [first] = blamed;
  if (!first) return null;
  const all = blamed.flatMap(({ refusals }) => unanswered(run, refusals));
  const refused = [...new Map(all.map((refusal) => [questionOf(refusal), refusal])).values()].slice(
    0,
    MAX_SHOWN,
  );
  const others = blamed.length > 1 ? ` and ${blamed.length - 1} more` : '';
  const reason = [
    ...refused.map((refusal) => sentenceAbout('a check', refusal)),
    `So the check "${oneLine(first.command, 100)}"${others} failed, which has cost no try.`,
  ].join('\n');
  return { type: 'team-blocked', reason, refused };
}

export function refusalRemedy(team: string, refused: SandboxRefusal[]): string {
  const command = `genie team continue ${team}`;
  const flags = offeredIn(refused).map((value) => `--open ${shellQuote(value)}`);
  const otherwise = `'${command}' leaves it closed, and gives the failure to an agent where one can fix it.`;
  return flags.length === 0
    ? otherwise
    : `To open it for this repository and check again, run: ${command} ${flags.join(' ')}\n${otherwise}`;
}

/** The openings with these values. Only what is on offer now can be opened, so that a person gets what they saw. */
export function openingsFor({ refused = [] }: Run, values: string[]): SandboxOpening[] {
  const offered = offeredIn(refused);
  const stranger = values.find((value) => !offered.includes(value));
  if (stranger === undefined)
    return refused.flatMap(({ opening }) => (opening && values.includes(opening.value) ? opening : []));
  const choices = offered.length > 0 ? `Choose from: ${offered.map(shellQuote).join(', ')}.` : 'Nothing is.';
  throw new GenieError(
    'invalid_state',
    `${oneLine(stranger, 200)} is not on offer to open. ${choices} Anything else goes under "sandbox" in your settings.`,
  );
}
