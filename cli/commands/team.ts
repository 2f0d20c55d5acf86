import { PROVIDER_NAMES } from '../../protocol/agents';
import type { Params } from '../../protocol/methods';
import { choiceOption, textArgument } from '../arguments';
import { command, group, type Family } from '../command';
import { newRequestId } from '../session';
import { fields, table } from '../table';

type CreateFlags = Pick<Params<'teams/create'>, 'repo' | 'provider' | 'trust' | 'spawn'> & {
  branch?: string;
};

type HireFlags = Pick<Params<'teams/hire'>, 'team' | 'provider' | 'model'>;

const TEAM_OPTION = [
  '--team <team>',
  'the team (default: your own, or the one whose worktree you are in)',
] as const;
const SLOW_MS = 3000;
const MEMBER_PROVIDERS = PROVIDER_NAMES.filter((name) => name !== 'shell');

export const register: Family = (program, session) => {
  const teams = group(program, 'team', 'create, staff and disband teams', 'team create auth-fix');

  command(
    teams,
    'create <name>',
    'create a worktree, a branch and a team lead',
    'team create auth-fix --branch dev',
  )
    .option('--repo <folder>', 'the repository (default: here)')
    .option('--branch <base>', 'the branch to start from')
    .addOption(choiceOption('--provider <provider>', "the lead's provider", MEMBER_PROVIDERS))
    .option('--trust', "trust the repository first, as 'genie trust' does")
    .option('--no-spawn', 'start no lead')
    .action(async (name: string, { repo, branch, provider, trust, spawn }: CreateFlags) => {
      const notice = `Still working. A set-up shows in 'genie attach ${name}/setup'.`;
      const slow = setTimeout(() => session.out.hint(notice), SLOW_MS).unref();
      const { team, lead, warnings } = await session.request('teams/create', {
        requestId: newRequestId(),
        name,
        repo,
        base: branch,
        provider,
        trust,
        spawn,
        env: session.env,
      });
      clearTimeout(slow);
      for (const warning of warnings) session.out.warn(warning);
      session.out.result({ ok: true, ...team, lead, warnings }, () => [
        `Team "${team.name}" created`,
        ...fields({
          Worktree: team.worktree,
          Branch: `${team.branch} (from ${team.base})`,
          Wish: team.wish ?? 'none',
          ...(lead && { Lead: `${lead.name} (pane ${lead.pane ?? '-'})` }),
        }),
      ]);
      const next = lead
        ? `Give it work with 'genie send "…" --to ${lead.name}'.`
        : `Add an agent with 'genie spawn engineer --team ${team.name}'.`;
      session.out.hint(next);
    });

  command(teams, 'ls', 'list teams', 'team ls --json')
    .option('--all', 'add disbanded teams and other workspaces')
    .action(async ({ all }: { all?: boolean }) => {
      const found = await session.request('teams/list', { all });
      session.out.result(found, () => {
        if (found.length === 0) return ["No teams here. Create one with 'genie team create <name>'."];
        return table(
          ['TEAM', 'PHASE', 'BRANCH', 'BASE', 'MEMBERS'],
          found.map((team) => [
            team.name,
            team.phase,
            team.branch,
            team.base,
            team.members.join(', ') || '-',
          ]),
        );
      });
    });

  command(teams, 'hire', "start an agent in a team's worktree", 'team hire engineer --team auth-fix')
    .argument('<role>', 'its role, such as engineer')
    .argument('[prompt]', 'its first message; - reads it from standard input')
    .option(...TEAM_OPTION)
    .addOption(choiceOption('--provider <provider>', 'the program to run', MEMBER_PROVIDERS))
    .option('--model <model>', "the provider's model")
    .action(async (role: string, prompt: string | undefined, flags: HireFlags) => {
      const { agent, message, warnings } = await session.request('teams/hire', {
        ...flags,
        requestId: newRequestId(),
        role,
        prompt: prompt === undefined ? undefined : await textArgument(prompt),
        env: session.env,
      });
      for (const warning of warnings) session.out.warn(warning);
      session.out.result({ ok: true, ...agent, message, warnings }, () => [
        `Hired ${agent.name} into team "${agent.team ?? ''}" (pane ${agent.pane ?? '-'}).`,
      ]);
    });

  command(
    teams,
    'fire <agent>',
    'end a member for good; its files stay',
    'team fire engineer --team auth-fix',
  )
    .option(...TEAM_OPTION)
    .action(async (name: string, { team }: { team?: string }) => {
      // Not sent twice: by then a role could name another member.
      const { agent, changed } = await session.requestOnce('teams/fire', { agent: name, team });
      session.out.result({ ok: true, ...agent, changed }, () => [
        changed
          ? `Fired ${agent.name} from team "${agent.team ?? ''}".`
          : `${agent.name} has left the team already.`,
      ]);
    });

  command(
    teams,
    'done [team]',
    'end the work as it stands, and stop the members',
    'team done auth-fix',
  ).action(async (name: string | undefined) => {
    const { team, stopped } = await session.request('teams/done', { team: name });
    session.out.result({ ok: true, ...team, stopped }, () => [
      `Team "${team.name}" is done`,
      ...fields({ Worktree: team.worktree, Branch: team.branch, Stopped: stopped.join(', ') || 'nobody' }),
    ]);
    session.out.hint(`Remove its worktree with 'genie team disband ${team.name}'.`);
  });

  command(
    teams,
    'disband <team>',
    'end its agents and remove its worktrees; the branch stays',
    'team disband auth-fix',
  )
    .option('--force', 'save work that is not on the team branch, instead of refusing')
    .action(async (name: string, { force }: { force?: boolean }) => {
      const { team, rescued } = await session.request('teams/disband', { team: name, force });
      session.out.result({ ok: true, ...team, rescued }, () => [
        `Team "${team.name}" disbanded. Its branch ${team.branch} is kept.`,
        ...rescued.flatMap((instructions) => ['', instructions]),
      ]);
    });
};
