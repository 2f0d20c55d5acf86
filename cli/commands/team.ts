import { PROVIDER_NAMES } from '../../protocol/agents';
import type { Params } from '../../protocol/methods';
import { choiceOption } from '../arguments';
import { command, group, type Family } from '../command';
import { newRequestId } from '../session';
import { fields, table } from '../table';

type CreateFlags = Pick<Params<'teams/create'>, 'repo' | 'provider' | 'trust' | 'spawn'> & {
  branch?: string;
};

const LEAD_PROVIDERS = PROVIDER_NAMES.filter((name) => name !== 'shell');

export const register: Family = (program, session) => {
  const teams = group(program, 'team', 'create and list teams', 'team create auth-fix');

  command(
    teams,
    'create <name>',
    'create a worktree, a branch and a team lead',
    'team create auth-fix --branch dev',
  )
    .option('--repo <folder>', 'the repository (default: here)')
    .option('--branch <base>', 'the branch to start from')
    .addOption(choiceOption('--provider <provider>', "the lead's provider", LEAD_PROVIDERS))
    .option('--trust', "trust the repository first, as 'genie trust' does")
    .option('--no-spawn', 'start no lead')
    .action(async (name: string, { repo, branch, provider, trust, spawn }: CreateFlags) => {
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
};
