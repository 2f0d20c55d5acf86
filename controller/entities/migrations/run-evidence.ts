import type { MigrationInterface, QueryRunner } from 'typeorm';

interface Log {
  passed: boolean;
  output: string;
  at: string;
}

interface RunRow {
  id: string;
  pr: string | null;
  state: { outcome: string | null; validated: string | null; baseCommit: string | null; finalCheck?: Log };
}

interface TaskRow {
  id: string;
  state: string;
  details: { validation: string | null; check?: Log };
}

/** Gives a run its tagged phase, and a task its list of checks. The JSON may hold NUL, which Postgres's own functions refuse. */
export class RunEvidence1798270000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const runs = (await runner.query(
      'SELECT run.id, run.state, team.pr FROM wish_runs run LEFT JOIN teams team ON team.id = run.team_id',
    )) as RunRow[];
    for (const run of runs) {
      const tasks = (await runner.query(
        'SELECT id, state, details FROM tasks WHERE run_id = $1 ORDER BY position',
        [run.id],
      )) as TaskRow[];
      for (const task of tasks) await setDetails(runner, run.id, task.id, detailsOf(task));
      await setState(runner, run.id, stateOf(run, tasks));
    }
  }

  /** The former code ignores the fields that it does not know. */
  async down(runner: QueryRunner): Promise<void> {
    const tasks = (await runner.query('SELECT run_id, id, details FROM tasks')) as {
      run_id: string;
      id: string;
      details: { checks: { command: string }[]; log: Log | null };
    }[];
    for (const { run_id: runId, id, details } of tasks) {
      const validation = details.checks.map(({ command }) => command).join('\n') || null;
      await setDetails(runner, runId, id, { ...details, validation, check: details.log ?? undefined });
    }
    const runs = (await runner.query('SELECT id, state FROM wish_runs')) as {
      id: string;
      state: { phase: { name: string; advice?: string }; finalCheck: Log | null };
    }[];
    for (const { id, state } of runs) {
      const outcome = ['probing', 'running'].includes(state.phase.name) ? null : (state.phase.advice ?? '');
      await setState(runner, id, { ...state, outcome, finalCheck: state.finalCheck ?? undefined });
    }
  }
}

async function setDetails(runner: QueryRunner, runId: string, id: string, details: object): Promise<void> {
  const values = [JSON.stringify(details), runId, id];
  await runner.query('UPDATE tasks SET details = $1::text::json WHERE run_id = $2 AND id = $3', values);
}

async function setState(runner: QueryRunner, id: string, state: object): Promise<void> {
  await runner.query('UPDATE wish_runs SET state = $1::text::json WHERE id = $2', [
    JSON.stringify(state),
    id,
  ]);
}

function detailsOf({ state, details: { validation, check, ...rest } }: TaskRow): object {
  const after = state === 'merged' ? 'passed' : check ? (check.passed ? 'passed' : 'failed') : null;
  return {
    unresolved: 0,
    ...rest,
    checks: validation === null ? [] : [{ command: validation, before: null, after }],
    log: check ?? null,
    standing: 'planned',
    isRequested: false,
    startCommit: null,
    isMeasured: false,
    objections: [],
    explanation: null,
    held: [],
    heldFor: null,
    holds: 0,
    leftOut: [],
    withheld: [],
    isEmpty: false,
    testChange: null,
  };
}

function stateOf({ pr, state: { outcome, finalCheck, ...rest } }: RunRow, tasks: TaskRow[]): object {
  const ending = outcome
    ? { name: 'handed-over', advice: outcome }
    : { name: pr === null ? 'stopped' : 'published' };
  const commands = new Set(
    tasks.flatMap(({ state, details }) => (state === 'merged' && details.validation) || []),
  );
  const checks = [...commands].map((command) => ({ command, result: 'passed' }));
  return {
    ...rest,
    phase: outcome === null ? { name: 'running' } : ending,
    omissions: [],
    allowedFiles: [],
    held: [],
    bases: rest.baseCommit === null ? [] : [rest.baseCommit],
    // These passed under rules that let failures through.
    passed: [],
    // A failed one lives on in the findings of its fix.
    finalCheck:
      rest.validated !== null && finalCheck?.passed
        ? { ...finalCheck, commit: rest.validated, checks }
        : null,
  };
}
