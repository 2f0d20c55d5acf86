import { GenieError } from '../../../protocol/errors';
import type { Caller } from '../../../protocol/methods/define';
import type { AgentRegistry } from '../../state/agents/registry';
import { checkPerson } from '../../agents/approvals/rights';
import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import type { Handlers, HandlersOf } from '../../system/rpc/handlers';
import { leadOf } from '../wishes/context';
import { changedFiles, textAt, textNow } from './diff';
import { reviewMessage } from './message';
import { baseOf, gitOf, workOf, type Subject, type Work, type WorkDependencies } from './work';

interface ReviewDependencies extends WorkDependencies {
  registry: AgentRegistry;
  send: Handlers['messages/send'];
  revise: Handlers['runs/revise'];
}

export function reviewHandlers(deps: ReviewDependencies): HandlersOf<'review'> {
  const { directory, registry } = deps;

  function reviewed(subject: Subject, caller: Caller): Promise<Work> {
    checkPerson(directory.agentOf(caller), 'review changes');
    return workOf(deps, subject, caller);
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
      const work = await reviewed(subject, caller);
      const git = await gitOf(deps, work);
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
      const git = await gitOf(deps, await reviewed(subject, caller));
      return { text: await (base === undefined ? textNow(git.cwd, path) : textAt(git, base, path)) };
    },

    async 'review/send'({ requestId, comments, ...subject }, call) {
      const work = await reviewed(subject, call.caller);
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
