import { GenieError } from '../../protocol/errors';
import { oneLine, quoted, shellQuote } from '../../protocol/text';
import { formatCount } from '../../protocol/usage';
import type { AgentRegistry } from '../agents/registry';
import type { Team } from '../entities/team';
import { remoteOf } from '../git/base';
import { unlockRefs } from '../git/locks';
import type { Teams } from '../teams/teams';
import { gitOf } from './context';
import { GitHub, NotOnGitHub } from './github';
import { validationsOf, workOf } from './run';
import type { StoredRun } from './run-store';

const PUSH_DEADLINE_MS = 300_000;

/** `commit` is pushed exactly, whatever the branch has moved on to. Returns how to finish by hand where genie can't. */
export async function openPullRequest(
  { teams, registry }: { teams: Teams; registry: AgentRegistry },
  team: Team,
  stored: StoredRun | undefined,
  commit: string,
): Promise<string | null> {
  const git = await gitOf(teams, team);
  const remote = await remoteOf(git);
  const [branch, ready] = [shellQuote(team.branch), `The branch ${team.branch} is ready.`];
  if (remote === undefined) return `${ready} There is no remote, so merge it yourself: git merge ${branch}`;
  const github = GitHub.for(team, teams.environmentOf(team));
  if (!github)
    return `${ready} gh is not installed, so push it and open the pull request yourself: git push ${remote} ${branch}`;

  const earlier = team.pr === null ? null : await github.view();
  if (earlier && earlier.state !== 'OPEN') {
    const remedy = earlier.state === 'MERGED' ? 'Further changes need a new team.' : 'Reopen it first.';
    throw new GenieError(
      'invalid_state',
      `The pull request ${earlier.url} is ${earlier.state.toLowerCase()}. ${remedy}`,
    );
  }
  await unlockRefs(git, [`refs/remotes/${remote}/${team.branch}`]);
  await git.run(['push', remote, `${commit}:refs/heads/${team.branch}`], PUSH_DEADLINE_MS);
  try {
    const title = oneLine(
      stored?.wish?.title ?? (await git.run(['log', '-1', '--no-merges', '--format=%s', commit])),
      200,
    );
    await teams.update(team, {
      pr: await github.publish(title, bodyOf(stored, commit, costOf(registry, team))),
    });
    return null;
  } catch (error) {
    if (error instanceof NotOnGitHub)
      return `${ready} It is pushed to ${remote}, which is not on GitHub: open the merge request there.`;
    throw error;
  }
}

function costOf(registry: AgentRegistry, team: Team): string {
  const used = registry.all().filter((agent) => agent.team === team.name && agent.readout.tokens > 0);
  const tokens = `${formatCount(used.reduce((sum, { readout }) => sum + readout.tokens, 0))} tokens`;
  if (used.some(({ readout }) => readout.costUsd === null))
    return `${tokens}; no price is known for some of them.`;
  return `${tokens}, about $${used.reduce((sum, { readout }) => sum + (readout.costUsd ?? 0), 0).toFixed(2)}.`;
}

function bodyOf(stored: StoredRun | undefined, commit: string, cost: string): string {
  const section = (title: string, text: string | null | undefined): string[] =>
    text?.trim() ? [`## ${title}\n\n${text.trim()}`] : [];
  if (!stored) return section('Cost', cost).join('');
  const { run, wish } = stored;
  const cell = (text: string | null): string => oneLine(text ?? '', 300).replaceAll('|', '\\|');
  const rows = workOf(run).map(
    ({ id, title, state, attempts, summary }) =>
      `| ${cell(id)} | ${cell(title)} | ${state} | ${attempts} | ${cell(summary)} |`,
  );
  const passed = validationsOf(run).map(
    ({ groups, script }) => `Group ${groups.join(', ')}:\n${quoted(script.trim(), 'bash')}`,
  );
  const verdicts = run.tasks
    .filter(({ verdict }) => verdict !== null)
    .map(
      ({ role, verdict, summary, commit: reviewed }) =>
        `- **${verdict ?? ''}** from ${role} on ${reviewed?.slice(0, 8) ?? ''}${summary ? `: ${cell(summary)}` : ''}`,
    );
  const isChecked = run.validated === commit;
  return [
    ...(isChecked && run.isApproved
      ? []
      : [
          '> Opened before the team had finished: this commit has not passed the final validation and review.',
        ]),
    ...section('Summary', wish?.summary),
    ...section("The lead's notes and assumptions", run.leadText),
    ...section(
      'Groups',
      rows.length > 0
        ? ['| Group | Title | State | Attempts | Summary |', '|---|---|---|---|---|', ...rows].join('\n')
        : '',
    ),
    ...section(
      'Validation',
      isChecked
        ? passed.length > 0
          ? `All of these passed on ${commit.slice(0, 8)}.\n\n${passed.join('\n\n')}`
          : 'No group names one.'
        : '',
    ),
    ...section('Review', verdicts.join('\n')),
    ...section('Cost', cost),
  ].join('\n\n');
}
