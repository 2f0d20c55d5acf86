import { fateOfBranch } from '../../protocol/endings';
import type { Command } from 'commander';
import { PERMISSION_MODES } from '../../protocol/agents';
import { hostLabel } from '../../protocol/hosts';
import type { Params } from '../../protocol/methods';
import { DISPATCH_MODES } from '../../protocol/runs';
import { choiceOption, providerOption, optionalText } from '../arguments';
import { command, group, type Family } from '../command';
import { tellOfElsewhere } from '../elsewhere';
import { followTeam } from '../runs/follow';
import { addMerge, changeLines } from '../runs/merge';
import { ALLOW_OMITTED, ALLOW_OUTSIDE } from '../runs/options';
import { pullRequestCell } from '../runs/pull-request-lines';
import { addRunVerbs } from '../runs/team-verbs';
import { waitable, type WaitFlags } from '../runs/waiting';
import { newRequestId, type Session } from '../session';
import { teamLeftLines } from '../team-left';
import { fields, table } from '../table';
import { valueLines } from '../trusted-values';

type CreateFlags = Pick<
  Params<'teams/create'>,
  | 'repo'
  | 'provider'
  | 'model'
  | 'reviewerProvider'
  | 'reviewerModel'
  | 'permissionMode'
  | 'trust'
  | 'spawn'
  | 'wish'
  | 'dispatch'
  | 'allowOutside'
  | 'allowOmitted'
> &
  WaitFlags & {
    branch?: string;
    sandbox?: boolean;
  };

type HireFlags = Pick<Params<'teams/hire'>, 'team' | 'provider' | 'model'>;

const TEAM_OPTION = [
  '--team <team>',
  'the team (default: your own, or the one whose worktree you are in)',
] as const;
const SLOW_MS = 3000;

export const register: Family = (program, session) => {
  const teams = group(program, 'team', 'create, staff and disband teams', 'team create auth-fix');

  waitable(
    command(
      teams,
      'create <name>',
      'create a worktree, a branch and a team lead',
      'team create auth-fix --branch dev',
      'team create auth-fix --wish auth-bug --wait',
    ),
  )
    .option('--wish <wish>', 'take this wish, by slug or path, to a pull request')
    .addOption(
      choiceOption('--dispatch <mode>', "who starts the wish's groups (default: auto)", DISPATCH_MODES),
    )
    .addOption(providerOption('--reviewer-provider <provider>', "the provider of the wish's reviewers"))
    .option('--reviewer-model <model>', 'their model')
    .option(...ALLOW_OUTSIDE)
    .option(...ALLOW_OMITTED)
    .option('--sandbox', 'run its commands in a sandbox (default with --wish, unless sandbox.enabled is off)')
    .option('--no-sandbox', "run the wish's checks and agents without a sandbox")
    .option('--repo <folder>', 'the repository (default: here)')
    .option('--branch <base>', 'the branch to start from')
    .addOption(providerOption('--provider <provider>', "the provider of the lead, and of a wish's agents"))
    .option('--model <model>', "the model of the team's agents")
    .addOption(choiceOption('--permission-mode <mode>', "the mode of the team's agents", PERMISSION_MODES))
    .option('--trust', "trust the repository first, as 'genie trust' does")
    .option('--no-spawn', 'start no lead')
    .action(async (name: string, flags: CreateFlags, create: Command) => {
      const { repo, branch, provider, trust, spawn, wish, dispatch, allowOutside, allowOmitted, wait } =
        flags;
      if (wait && wish === undefined) create.error('--wait needs --wish');
      const fingerprint = trust ? await announceTrust(session, repo) : undefined;
      const notice = `Still working. A set-up shows in 'genie attach ${name}/setup'.`;
      const slow = setTimeout(() => session.out.hint(notice), SLOW_MS).unref();
      const { team, lead, cast, warnings } = await session.request('teams/create', {
        requestId: newRequestId(),
        name,
        repo,
        base: branch,
        provider,
        model: flags.model,
        permissionMode: flags.permissionMode,
        reviewerProvider: flags.reviewerProvider,
        reviewerModel: flags.reviewerModel,
        trust,
        fingerprint,
        spawn,
        wish,
        dispatch,
        allowOutside,
        allowOmitted,
        sandbox: flags.sandbox,
        env: session.env,
      });
      clearTimeout(slow);
      for (const warning of warnings) session.out.warn(warning);
      const created = { ok: true, ...team, lead, warnings };
      // With --json, the one value is printed at the end.
      if (!wait || !session.out.json)
        session.out.result(created, () => [
          `Team "${team.name}" created`,
          ...fields({
            Worktree: team.worktree,
            Branch: `${team.branch} (from ${team.base})`,
            Wish: team.wish ?? 'none',
            ...(team.baseRemote && { Base: `${team.baseRemote}/${team.base}` }),
            ...((team.wish !== null || team.sandboxed) && { Sandbox: team.sandboxed ? 'on' : 'off' }),
            ...(cast && { Agents: cast.join('; ') }),
            ...(lead && { Lead: `${lead.name} (pane ${lead.pane ?? '-'})` }),
          }),
        ]);
      if (wait) return followTeam(session, team.name, flags, created);
      const next = lead
        ? `Give it work with 'genie send "…" --to ${lead.name}'.`
        : `Add an agent with 'genie spawn engineer --team ${team.name}'.`;
      session.out.hint(team.wish ? `Watch it with 'genie status ${team.name} --wait'.` : next);
    });

  command(teams, 'ls', 'list teams', 'team ls --json')
    .option('--all', 'add disbanded teams and other workspaces')
    .action(async ({ all }: { all?: boolean }) => {
      const found = await session.request('teams/list', { all, fresh: true });
      session.out.result(found, () => {
        if (found.length === 0) return ["No teams here. Create one with 'genie team create <name>'."];
        const showHost = found.some(({ remote }) => remote);
        const showPull = found.some(({ pullRequest }) => pullRequest);
        return table(
          [
            'TEAM',
            'PHASE',
            'BRANCH',
            'BASE',
            ...(showHost ? ['HOST'] : []),
            ...(showPull ? ['PULL REQUEST'] : []),
            'MEMBERS',
          ],
          found.map((team) => [
            team.name,
            team.mergedInto ? 'merged' : team.phase,
            team.branch,
            team.base,
            ...(showHost ? [hostLabel(team)] : []),
            ...(showPull ? [pullRequestCell(team.pullRequest)] : []),
            team.members.join(', ') || '-',
          ]),
        );
      });
      if (found.length === 0) await tellOfElsewhere(session, 'teams');
    });

  command(teams, 'hire', "start an agent in a team's worktree", 'team hire engineer --team auth-fix')
    .argument('<role>', 'its role, such as engineer')
    .argument('[prompt]', 'its first message; - reads it from standard input')
    .option(...TEAM_OPTION)
    .addOption(providerOption('--provider <provider>', 'the program to run'))
    .option('--model <model>', "the provider's model")
    .action(async (role: string, prompt: string | undefined, flags: HireFlags) => {
      const { agent, message, warnings } = await session.request('teams/hire', {
        ...flags,
        requestId: newRequestId(),
        role,
        prompt: await optionalText(prompt),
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
      const { agent, changed, teamLeft } = await session.requestOnce('teams/fire', { agent: name, team });
      session.out.result({ ok: true, ...agent, changed, teamLeft }, () => [
        changed
          ? `Fired ${agent.name} from team "${agent.team ?? ''}".`
          : `${agent.name} has left the team already.`,
        ...teamLeftLines(teamLeft),
      ]);
    });

  command(teams, 'done [team]', 'stop the members, and commit the work as it stands', 'team done auth-fix')
    .option(
      '--message <text>',
      'without a wish: the commit message for what is uncommitted; - reads it from standard input',
    )
    .action(async (name: string | undefined, { message }: { message?: string }) => {
      const { team, ...done } = await session.request('teams/done', {
        team: name,
        message: await optionalText(message),
      });
      const { stopped, changes, warnings = [] } = done;
      for (const warning of warnings) session.out.warn(warning);
      session.out.result({ ok: true, ...team, ...done }, () => [
        `Team "${team.name}" is done`,
        ...fields({ Worktree: team.worktree, Branch: team.branch, Stopped: stopped.join(', ') || 'nobody' }),
        ...(changes ? ['', ...changeLines(team.name, changes)] : []),
      ]);
      session.out.hint(`Remove its worktree with 'genie team disband ${team.name}'.`);
    });

  command(
    teams,
    'disband <team>',
    'end its agents and remove its worktrees; a branch with commits stays',
    'team disband auth-fix',
  )
    .option('--force', 'move work that is not on the team branch to the trash, instead of refusing')
    .action(async (name: string, { force }: { force?: boolean }) => {
      const result = await session.request('teams/disband', { team: name, force });
      const { team, rescued, isBranchKept } = result;
      session.out.result({ ok: true, ...team, rescued, isBranchKept }, () => [
        `Team "${team.name}" disbanded. ${fateOfBranch(team.branch, result)}`,
        ...rescued.flatMap((instructions) => ['', instructions]),
      ]);
    });

  addMerge(teams, session);
  addRunVerbs(teams, session);
};

/** Nobody should trust values that they were never shown. Gives their fingerprint. */
async function announceTrust({ request, out }: Session, repo: string | undefined): Promise<string> {
  const trust = await request('trust/show', { repo });
  if ((trust.state === 'trusted' && !trust.awaitsSetup) || trust.values.length === 0)
    return trust.fingerprint;
  for (const line of [`Trusting ${trust.workspace}, with these values:`, ...valueLines(trust)])
    out.note(line);
  return trust.fingerprint;
}
