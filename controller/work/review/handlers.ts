import { GenieError } from '../../../protocol/errors';
import type { Caller } from '../../../protocol/methods/define';
import type { Directory } from '../../state/agents/directory';
import type { AgentRegistry } from '../../state/agents/registry';
import { checkPerson } from '../../agents/approvals/rights';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import type { Worktree } from '../../entities/worktree';
import { inertGit } from '../../system/git/inert';
import { Git } from '../../system/git/run';
import { providerOf } from '../../providers/providers';
import type { Handlers, HandlersOf } from '../../system/rpc/handlers';
import type { Teams } from '../../state/teams/teams';
import type { WorktreeRows } from '../../state/teams/worktree-rows';
import { leadOf } from '../wishes/context';
import { changedFiles, commitAt, forkPoint, textAt, textNow } from './diff';
import { reviewMessage } from './message';

interface ReviewDependencies {
  directory: Directory;
  registry: AgentRegistry;
  teams: Teams;
  worktreeRows: WorktreeRows;
  send: Handlers['messages/send'];
  revise: Handlers['runs/revise'];
}

/** Whose changes are reviewed. `worktree` is set when the agent works in another worktree than the team's own. */
type Work = { team: Team; agent?: Agent; worktree?: Worktree } | { team?: undefined; agent: Agent };

export function reviewHandlers(deps: ReviewDependencies): HandlersOf<'review'> {
  const { directory, registry, teams, worktreeRows } = deps;

  async function workOf(subject: { agent?: string; team?: string }, caller: Caller): Promise<Work> {
    checkPerson(directory.agentOf(caller), 'review changes');
    if (subject.agent === undefined) {
      if (subject.team === undefined) throw new GenieError('usage', 'Name an agent or a team.');
      return { team: teams.get(subject.team) };
    }
    const agent = await directory.find(caller, { agent: subject.agent, team: subject.team });
    const team = agent.team === null ? undefined : teams.find(agent.team);
    if (!team) return { agent };
    const worktree = worktreeRows.at(agent.cwd);
    if (worktree?.branch && worktree.path !== team.worktree) return { team, agent, worktree };
    // In a wish's team, nobody works in the team's own worktree.
    return team.wish === null && worktree ? { team, agent } : { team };
  }

  async function gitOf(work: Work): Promise<Git> {
    if (work.team) return teams.gitOf(work.team).at(work.worktree?.path ?? work.team.worktree);
    const git = work.agent.options.sandbox ? inertGit(work.agent.cwd) : new Git(work.agent.cwd);
    return git.at(await git.run(['rev-parse', '--show-toplevel']));
  }

  function baseOf(work: Work, git: Git): Promise<string> {
    if (!work.team) return commitAt(git, work.agent.createdAt);
    const { team, worktree } = work;
    const bases = [`refs/heads/${team.base}`, `refs/remotes/*/${team.base}`];
    return worktree
      ? forkPoint(git, worktree.baseCommit, [`refs/heads/${team.branch}`, ...bases])
      : forkPoint(git, team.baseCommit, bases);
  }

  /** The agent that gets the review comments. Undefined if a new fix agent is to deal with them. */
  function readerOf({ team, agent }: Work): Agent | undefined {
    const canRead = (one: Agent): boolean => providerOf(one.provider).converses && one.status !== 'killed';
    if (agent && canRead(agent)) return agent;
    if (!team) {
      throw new GenieError(
        'unsupported',
        `"${agent.name}" is a shell or was killed, and reads no comments. Review the changes of another agent in that folder.`,
      );
    }
    if (team.wish !== null || team.phase === 'done') return undefined;
    return (
      leadOf(registry, team) ?? registry.all().find((member) => member.team === team.name && canRead(member))
    );
  }

  return {
    async 'review/changes'(subject, { caller }) {
      const work = await workOf(subject, caller);
      const git = await gitOf(work);
      const base = await baseOf(work, git);
      const name = work.agent?.name ?? work.team?.name ?? '';
      return {
        subject: work.agent ? { agent: work.agent.id } : { team: name },
        name,
        folder: git.cwd,
        base,
        files: await changedFiles(git, base),
      };
    },

    async 'review/file'({ path, base, ...subject }, { caller }) {
      const git = await gitOf(await workOf(subject, caller));
      return { text: await (base === undefined ? textNow(git.cwd, path) : textAt(git, base, path)) };
    },

    async 'review/send'({ requestId, comments, ...subject }, call) {
      const work = await workOf(subject, call.caller);
      const team = work.team?.name;
      const reader = readerOf(work);
      const text = reviewMessage(comments);
      if (reader) {
        const receipt = await deps.send({ requestId, to: reader.id, team, text }, call);
        return { team: team ?? null, mail: { agentId: reader.id, receipt } };
      }
      await deps.revise({ requestId, team, text }, call);
      return { team: team ?? null, mail: null };
    },
  };
}
