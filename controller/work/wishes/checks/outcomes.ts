// Turns the outcomes of checks into results to store, a log, and a complaint for the agent.
import type { CheckLog } from '../../../../protocol/runs';
import { quoted } from '../../../../protocol/text';
import type { Results } from '../task-facts';
import type { Outcome } from '../validation';

const MAX_OUTPUT_LENGTH = 16_000;
const MIN_SHARE = 400;

/** A command that several groups name has failed if it failed for any. */
export function resultsOf(outcomes: Outcome[]): Results {
  const failed = new Set(outcomes.filter(({ failure }) => failure !== null).map(({ command }) => command));
  const commands = new Set(outcomes.map(({ command }) => command));
  return [...commands].map((command) => [command, failed.has(command) ? 'failed' : 'passed']);
}

export function logOf(outcomes: Outcome[]): CheckLog {
  return {
    passed: outcomes.every(({ failure }) => failure === null),
    output: shortened(outcomes)
      .map(({ output }) => output)
      .join('\n\n'),
    at: new Date().toISOString(),
  };
}

/** Describes the failed checks for the agent that has to repair them. Null if all passed. */
export function complaintAbout(outcomes: Outcome[]): string | null {
  const failed = new Map(
    outcomes.filter(({ failure }) => failure !== null).map((each) => [each.command, each]),
  );
  const parts = shortened([...failed.values()]).map(
    ({ failure, output }) => `The validation ${failure ?? ''}:\n${quoted(output)}`,
  );
  return parts.length > 0 ? parts.join('\n\n') : null;
}

/**
 * Shortens each output to its first line, which names the command, and its end. All get an
 * equal share of the limit.
 */
function shortened(outcomes: Outcome[]): Outcome[] {
  const share = Math.max(MIN_SHARE, Math.floor(MAX_OUTPUT_LENGTH / outcomes.length));
  return outcomes.map((outcome) => {
    const { output } = outcome;
    const first = output.slice(0, output.indexOf('\n')).slice(0, MIN_SHARE);
    return output.length <= first.length + share
      ? outcome
      : { ...outcome, output: `${first}\n…${output.slice(-share)}` };
  });
}
