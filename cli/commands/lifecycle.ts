import { PERMISSION_MODES } from '../../protocol/agents';
import { onHost, referenceTo } from '../../protocol/hosts';
import type { Params } from '../../protocol/methods';
import type { AgentChange, Interruption } from '../../protocol/methods/agents';
import { plural } from '../../protocol/text';
import { choiceOption } from '../arguments';
import { command, TEAM_FIRST, type Family } from '../command';
import type { Session } from '../session';
import { teamLeftLines } from '../team-left';

interface Flags {
  team?: string;
}

type ResumeFlags = Flags &
  Pick<Params<'agents/resume'>, 'fresh' | 'model' | 'permissionMode'> & { all?: boolean };

export const register: Family = (program, session) => {
  const report = (change: AgentChange, line: string): void =>
    session.out.result(
      {
        ok: true,
        ...change.agent,
        changed: change.changed,
        isFresh: change.isFresh,
        isRestarted: change.isRestarted,
        teamLeft: change.teamLeft,
      },
      () => [line, ...teamLeftLines(change.teamLeft)],
    );

  command(program, 'interrupt <agent>', "end an agent's turn and keep the agent", 'interrupt engineer')
    .option(...TEAM_FIRST)
    .action(async (agent: string, { team }: Flags) => {
      const result = await session.request('agents/interrupt', { agent, team });
      const { interrupted } = result;
      session.out.result({ ok: true, ...result.agent, interrupted }, () => [interruptionLine(result)]);
    });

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
    'resume engineer --model opus --permission-mode acceptEdits',
    'resume --all',
  )
    .option('--all', "resume all of the workspace's agents, or of --team")
    .option('--fresh', 'start a new conversation if its own is gone')
    .option('--model <model>', 'give it this model from now on; a running agent starts again for it')
    .addOption(
      choiceOption('--permission-mode <mode>', 'give it this mode from now on, likewise', PERMISSION_MODES),
    )
    .option(...TEAM_FIRST)
    .action(
      async (agent: string | undefined, { all = false, fresh, model, permissionMode, team }: ResumeFlags) => {
        if (all === (agent !== undefined)) resume.error('name one agent, or pass --all');
        if (all && fresh) resume.error('--fresh is for one agent: name it, and leave out --all');
        if (all && (model ?? permissionMode))
          resume.error('--model and --permission-mode are for one agent: name it, and leave out --all');
        if (agent === undefined) return resumeAll(session, team);
        const change = await session.request('agents/resume', { agent, team, fresh, model, permissionMode });
        const where = `in pane ${change.agent.pane ?? '-'}${onHost(change.agent)}.`;
        const { name } = change.agent;
        const choices = [
          model && `the model ${model}`,
          permissionMode && `the mode ${permissionMode}`,
        ].filter(Boolean);
        const how = choices.length > 0 ? `with ${choices.join(' and ')} ${where}` : where;
        const again = `${change.isRestarted ? 'Restarted' : 'Resumed'} ${name}`;
        const what = change.isFresh ? `Started ${name} in a new conversation,` : again;
        report(change, change.changed ? `${what} ${how}` : `${name} is already running ${how}`);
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

function interruptionLine({ agent, interrupted }: Interruption): string {
  const who = `"${agent.name}"${onHost(agent)}`;
  const state =
    agent.activity === null || agent.activity === 'starting'
      ? (agent.activity ?? agent.status)
      : 'in no turn';
  const line = interrupted
    ? `Interrupted agent ${who}.`
    : `Agent ${who} is ${state}, so there is nothing to interrupt.`;
  return agent.activity === 'working'
    ? `${line} It is still at work, in the background or on its next message. 'genie stop ${referenceTo(agent)}' ends all of that.`
    : line;
}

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
