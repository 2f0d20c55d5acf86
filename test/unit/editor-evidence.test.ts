import assert from 'node:assert/strict';
import { allowingHint } from '../../controller/work/wishes/allowed-files';
import { lookOfCheck, lookOfOutcome } from '../../extension/wording/evidence';
import { groundsOf, leaveRequest } from '../../extension/wording/held-files';
import { endOfWishes, lookOfTeam } from '../../extension/wording/team';
import { causeOfError, GenieError } from '../../protocol/errors';
import {
  type CheckView,
  type Concern,
  type TaskState,
  type TaskView,
  type TeamStatus,
} from '../../protocol/runs';
import type { TeamView } from '../../protocol/teams';

const BENT: Concern = { kind: 'tests-changed', group: '1', text: '', files: [] };
const status = (fields: Partial<TeamStatus>) => ({ groups: [], fixes: [], ...fields }) as TeamStatus;

describe('evidence in the editor', () => {
  const shown = (
    before: CheckView['before'],
    after: CheckView['after'],
    concerns: Concern[] = [],
    state: TaskState = 'merged',
  ) => {
    const { icon, words } = lookOfCheck({ command: 'x', before, after }, { id: '1', state }, concerns);
    return `${icon}: ${words}`;
  };

  it('keeps the mark of proof for merged work that made a failing check pass', () => {
    assert.equal(shown('failed', 'passed'), 'pass-filled: failed before, passes now');
    assert.equal(shown('failed', 'passed', [{ ...BENT, group: '2' }]), shown('failed', 'passed'));
    assert.equal(shown('failed', 'passed', [BENT]), 'warning: failed before, passes now, with changed tests');
    assert.equal(shown('failed', 'passed', [], 'working'), 'check: failed before, passes now, not merged');
    assert.equal(shown('passed', 'passed'), 'check: passed before too');
    assert.equal(shown(null, 'passed'), 'check: passes now, not run before');
    assert.equal(shown('passed', 'failed', [BENT]), 'error: passed before, fails now');
    assert.equal(lookOfOutcome('Final check', true, [BENT]).icon, 'warning');
  });

  it('never calls a team with concerns just done', () => {
    const { icon, words } = lookOfTeam('done', status({ concerns: [BENT] }));
    assert.deepEqual([icon, words], ['warning', 'done · 1 concern']);
    const teams = ['x', 'y'].map((name) => ({ name, reason: null, pr: null }) as TeamView);
    const concernsOf = ({ name }: TeamView) => (name === 'x' ? 2 : 0);
    assert.equal(endOfWishes(teams.slice(0, 1), concernsOf), 'Team x is done, with 2 concerns.');
    assert.equal(endOfWishes(teams, concernsOf), '2 teams are done: x (2 concerns), y.');
  });
});

describe('a held file in the editor', () => {
  const hint = allowingHint('genie team pr x', ['a\nb']);

  it("is explained without the CLI's commands", () => {
    const refusal = new GenieError('unpublishable', `Found: a ${hint}`, { cause: 'Found: a' });
    assert.equal(causeOfError(refusal), 'Found: a');
    const reason = `Found: a\nRemove the cause, then run 'genie team continue x'. ${hint}`;
    assert.equal(groundsOf(status({ phase: 'blocked', reason, cause: 'Found: a' })), 'Found: a');
  });

  it('is explained by its blocked group while the others go on', () => {
    const groups = [
      { state: 'working', detail: 'Thinking' },
      { state: 'blocked', detail: 'Found: a' },
    ] as TaskView[];
    assert.equal(groundsOf(status({ phase: 'active', groups })), 'Found: a');
  });

  it('hides nothing in its name', () => {
    assert.equal(leaveRequest(['a\u202e\nb'], '').question, 'Let a\\u202e\\nb through?');
  });
});
