import type { Check } from '../../../domain/pull-request';
import type { Rerun } from '../../../domain/rounds';
import { note, type Look } from './context';

/** Has the failed jobs of each of these checks' workflows run again. */
export async function rerunOnce({ teams, team, pull, calls }: Look, checks: Check[]): Promise<void> {
  const listed = new Set(pull.checks.map(({ actions }) => actions?.run));
  for (const run of new Set(checks.flatMap(({ actions }) => actions?.run ?? []))) {
    const known = (team.prNotes?.reruns ?? []).filter((rerun) => listed.has(rerun.run));
    const ids = checks.filter(({ actions }) => actions?.run === run).map(({ id }) => id);
    const store = (state: Rerun['state']): Promise<void> =>
      note(teams, team, {
        reruns: [...known.filter((rerun) => rerun.run !== run), { run, checks: ids, state, at: pull.readAt }],
      });
    await store('due');
    // A killed controller may have asked already, and so may a person.
    await store((await calls.isRepeated(run)) || (await calls.rerun(run)) ? 'asked' : 'refused');
  }
}
