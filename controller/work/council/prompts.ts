import {
  SPECIALISTS,
  type Contribution,
  type Deliberation,
  type Specialist,
} from '../../../protocol/council';
import memberBrief from './member.md';
import secondRoundBrief from './second-round.md';
import { BRIEFS } from './specialists';

/** Twenty answers of this length, and the question, still fit into one message. */
const MAX_QUOTED_LENGTH = 10_000;

export function firstRoundPrompt(name: Specialist, question: string): string {
  return `${BRIEFS[name]}\n${memberBrief}\n<question>\n${question}\n</question>`;
}

export function secondRoundPrompt(others: Contribution[]): string {
  return [secondRoundBrief, ...others.flatMap(({ name, answer }) => quoted(name, 1, answer))].join('\n');
}

export function synthesisPrompt({ question, members }: Deliberation): string {
  return [
    `Write the council's synthesis.\n\n<question>\n${question}\n</question>`,
    ...members.flatMap(({ name, answer, secondAnswer, failure }) => [
      ...quoted(name, 1, answer),
      ...quoted(name, 2, secondAnswer),
      ...(failure ? [`The ${name} (${SPECIALISTS[name]}) gave no ${answer ? 'second ' : ''}answer.`] : []),
    ]),
  ].join('\n\n');
}

function quoted(name: Specialist, round: number, answer: string | null): string[] {
  if (answer === null) return [];
  const text =
    answer.length > MAX_QUOTED_LENGTH ? `${answer.slice(0, MAX_QUOTED_LENGTH)}\n[The rest is cut.]` : answer;
  return [`<answer member="${name}" round="${round}">\n${text}\n</answer>`];
}
