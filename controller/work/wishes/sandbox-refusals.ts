// A check that the sandbox made fail: what a person is told, and how they open what it needs.
import { GenieError } from '../../../protocol/errors';
import { offeredIn, type SandboxOpening, type SandboxRefusal } from '../../../protocol/sandbox';
import { oneLine, shellQuote } from '../../../protocol/text';
import type { Run } from '../../domain/run';
import type { Fact } from './facts';
import type { Outcome } from './validation';

const MAX_SHOWN = 8;

/** Tells one question to a person from another. */
export function questionOf({ opening, note = '' }: SandboxRefusal): string {
  return opening ? `${opening.setting} ${opening.value}` : note;
}

/**
 * Blocks the team, if the sandbox made one of these checks fail. A person is asked about each refusal once. After that,
 * the failure goes to the agent, whose code may have to do without.
 */
export function blockedBySandbox({ answered = [] }: Run, outcomes: Outcome[]): Fact | null {
  const isNew = (refusal: SandboxRefusal): boolean => !answered.includes(questionOf(refusal));
  const blamed = outcomes.filter(({ refusals }) => refusals?.some(isNew));
  const [first] = blamed;
  if (!first) return null;
  const all = blamed.flatMap(({ refusals = [] }) => refusals.filter(isNew));
  const refused = [...new Map(all.map((refusal) => [questionOf(refusal), refusal])).values()].slice(
    0,
    MAX_SHOWN,
  );
  const others = blamed.length > 1 ? ` and ${blamed.length - 1} more` : '';
  const reason = [
    ...refused.map(sentenceAbout),
    `So the check "${oneLine(first.command, 100)}"${others} failed, which has cost no try.`,
  ].join('\n');
  return { type: 'team-blocked', reason, refused };
}

export function sentenceAbout({ what, opening, note }: SandboxRefusal): string {
  const remedy = opening
    ? `${JSON.stringify(opening.value)} in sandbox.${opening.setting} opens it${note ? `; ${note}` : ''}`
    : `That is not offered to open: ${note ?? ''}`;
  return `The sandbox refused to let a check ${what}. ${remedy}.`;
}

export function refusalRemedy(team: string, refused: SandboxRefusal[]): string {
  const command = `genie team continue ${team}`;
  const flags = offeredIn(refused).map((value) => `--open ${shellQuote(value)}`);
  const otherwise = `'${command}' runs the check as it is, and gives a failure to the agent.`;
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
