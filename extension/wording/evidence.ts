// What checks show. Only proof gets the filled green mark.
import {
  evidenceOf,
  hasChangedTests,
  isProof,
  type CheckResult,
  type CheckView,
  type Concern,
  type TaskView,
} from '../../protocol/runs';
import { ATTENTION, type Look } from './agent';
import { TASK_LOOKS } from './team';

type Mark = Omit<Look, 'words'>;

const PROVED: Mark = TASK_LOOKS.merged;
const PASSED: Mark = { icon: 'check', color: 'descriptionForeground' };
const DOUBTED: Mark = { icon: 'warning', color: ATTENTION };
const FAILED: Mark = { icon: 'error', color: 'editorError.foreground' };
const OPEN: Mark = TASK_LOOKS.waiting;
const WITH_CHANGED_TESTS = ', with changed tests';

export function lookOfCheck(
  check: CheckView,
  { id, state }: Pick<TaskView, 'id' | 'state'>,
  concerns: Concern[],
): Look {
  const words = evidenceOf(check);
  if (check.after !== 'passed') return { ...(check.after === null ? OPEN : FAILED), words };
  if (hasChangedTests(concerns, id)) return { ...DOUBTED, words: words + WITH_CHANGED_TESTS };
  if (!isProof(check)) return { ...PASSED, words };
  // Until the merge, an objection to changed tests may be open, and is no concern yet.
  return state === 'merged' ? { ...PROVED, words } : { ...PASSED, words: `${words}, not merged` };
}

/** One command of the final check, which has no before. */
export function lookOfResult(result: CheckResult | null): Look {
  if (result === null) return { ...OPEN, words: 'not run' };
  return { ...(result === 'passed' ? PASSED : FAILED), words: result };
}

/** A validation or the final check as a whole. `concerns` are those about the work that it ran on. */
export function lookOfOutcome(name: string, passed: boolean, concerns: Concern[]): Look {
  if (!passed) return { ...FAILED, words: `${name} failed` };
  return concerns.some(({ kind }) => kind === 'tests-changed')
    ? { ...DOUBTED, words: `${name} passed${WITH_CHANGED_TESTS}` }
    : { ...PASSED, words: `${name} passed` };
}
