import { onHost, referenceTo } from '../../protocol/hosts';
import type { AgentChange } from '../../protocol/methods/agents';
import { plural } from '../../protocol/text';
import { command, TEAM_FIRST, type Family } from '../command';
import type { Session } from '../session';
import { teamLeftLines } from '../team-left';

interface Flags {
  team?: string;
}

export const register: Family = (program, session) => {
  const report = (change: AgentChange, line: string): void =>
    session.out.result(
      {
        ok: true,
        ...change.agent,
        changed: change.changed,
        isFresh: change.isFresh,
        teamLeft: change.teamLeft,
      },
      () => [line, ...teamLeftLines(change.teamLeft)],
    );

  command(program, 'stop <agent>', 'stop an agent and keep its conversation', 'stop engineer')
    .option(...TEAM_FIRST)
    .action(async (agent: string, { team }: Flags) => {
      const change = await session.request('agents/stop', { agent, team });
      const { name, status } = change.agent;
      const what = change.changed
        ? `Stopped agent "${name}"${onHost(change.agent)}.`
        : `Agent "${name}" is already ${status}.`;
      report(
        change,
        status === 'killed' ? what : `${what} Use 'genie resume ${referenceTo(change.agent)}' to continue.`,
      );
    });

  const resume = command(
    program,
    'resume [agent]',
    "continue an agent's conversation",
    'resume engineer',
    'resume --all',
  )
    .option('--all', "resume all of the workspace's agents, or of --team")
    .option('--fresh', 'start a new conversation if its own is gone')
    .option(...TEAM_FIRST)
    .action(
      async (
        agent: string | undefined,
        { all = false, fresh, team }: Flags & { all?: boolean; fresh?: boolean },
      ) => {
        if (all === (agent !== undefined)) resume.error('name one agent, or pass --all');
        if (all && fresh) resume.error('--fresh is for one agent: name it, and leave out --all');
        if (agent === undefined) return resumeAll(session, team);
        const change = await session.request('agents/resume', { agent, team, fresh });
        const where = `in pane ${change.agent.pane ?? '-'}${onHost(change.agent)}.`;
        const { name } = change.agent;
        const what = change.isFresh ? `Started ${name} in a new conversation,` : `Resumed ${name}`;
        report(change, change.changed ? `${what} ${where}` : `${name} is already running ${where}`);
      },
    );

  command(program, 'kill <agent>', 'end an agent for good', 'kill engineer')
    .option(...TEAM_FIRST)
    .action(async (agent: string, { team }: Flags) => {
      // Asked twice, a role or a title could name a second agent.
      const change = await session.requestOnce('agents/kill', { agent, team });
      const { name } = change.agent;
      const pane = change.previousPane ? ` (pane ${change.previousPane})` : '';
      report(
        change,
        change.changed
          ? `Killed agent "${name}"${onHost(change.agent)}${pane}.`
          : `Agent "${name}" is already killed.`,
      );
    });
};

async function resumeAll(session: Session, team: string | undefined): Promise<void> {
  const { resumed, failures } = await session.request('agents/resumeAll', { team });
  const problems = failures.map(({ name, message }) => `Could not resume ${name}: ${message}`);
  for (const problem of problems) session.out.warn(problem);
  const failure = problems.length > 0 && { ok: false, error: 'invalid_state', message: problems.join('\n') };
  session.out.result({ ok: true, ...failure, resumed, failures }, () => {
    if (resumed.length === 0) return failure ? [] : ['No agents to resume.'];
    return [`Resumed ${plural(resumed.length, 'agent')}: ${resumed.map(({ name }) => name).join(', ')}`];
  });
  if (failure) process.exitCode = 1;
}
