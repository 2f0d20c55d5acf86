import { AUTO_REVIEW, NOBODY_HOME, TIMEOUT } from './approvals';

/** Who denies a request whose turn genie interrupts. */
export const INTERRUPTION = 'interruption';

const ANSWERERS = new Map([
  ['editor', 'in the editor'],
  ['cli', 'with the CLI'],
  ['pane', "in the agent's terminal"],
  [TIMEOUT, 'when its time ran out'],
  [NOBODY_HOME, 'because nobody was there'],
  [INTERRUPTION, 'by an interruption'],
  ['rule', 'by a rule'],
  [AUTO_REVIEW, "by Codex's automatic review"],
]);

/** Who gave an answer, as it follows a verb: `with the CLI`, or `by team-lead`. */
export function answeredBy(by: string | null): string {
  return ANSWERERS.get(by ?? '') ?? `by ${by ?? 'genie'}`;
}
