// The steps that start, write to and stop a run's agents.
import { WISH_SOURCE } from '../../../../protocol/runs';
import type { Agent } from '../../../entities/agent';
import type { Worktree } from '../../../entities/worktree';
import { spellVerbsFor } from '../../../providers/providers';
import { unattendedCall } from '../../../system/rpc/handlers';
import { derivedId } from '../../../support/derived-id';
import { BASELINE, CHECK, PUSH } from '../../teams/worktrees';
import { briefFor } from '../briefs';
import { castOf } from '../cast';
import { catchUpDrafts, conventionFor } from '../commit-messages';
import { agentIdOf, gitOf, leadOf, setUpAgain, tipOf, worktreeLabelOf, type StepContext } from '../context';
import type { Fact } from '../facts';
import { guidanceForLead } from '../proposal';
import { grantsFor } from '../../teams/grants';
import { suitesFor, type Notice, type Task } from '../../../domain/run';
import { mergeForAgent } from './conflicts';
import { awaitEvidence } from './baseline';

/** An agent that has signalled may finish its sentence before it is stopped. */
const LAST_WORDS_MS = 15_000;
/** How long a reviewer's brief waits for checks that are still being tried on the old code. */
const REVIEW_PATIENCE_MS = 10_000;

export async function start(context: StepContext, task: Task): Promise<Fact[]> {
  const { spawner, teams, current, signal } = context;
  const [{ path: cwd, baseCommit: from }, convention] = await Promise.all([
    prepareWorktree(context, task),
    conventionFor(teams, current.team),
  ]);
  if (task.kind === 'review') await awaitEvidence(context, REVIEW_PATIENCE_MS);
  signal.throwIfAborted();
  const { team, run, wish } = current;
  const env = teams.environmentOf(team);
  const { role, provider, model } = castOf(context, { ...current, env }, task);
  const { agent } = await spawner.spawn(
    {
      requestId: agentIdOf(current, task),
      name:
        task.kind === 'group'
          ? worktreeLabelOf(task)
              .replace(/^group/, role)
              .slice(0, 60)
          : task.id,
      role,
      prompt: briefFor(task, run, wish, team, convention, (text) => spellVerbsFor(provider, text)),
      team: team.name,
      cwd,
      provider,
      model,
      newWindow: true,
      source: WISH_SOURCE,
      grants: grantsFor(task, suitesFor(run, task).flat(), cwd),
      env,
    },
    unattendedCall({ kind: 'cli', cwd }),
  );
  const ranOn = { provider: agent.provider, model: agent.model };
  return [{ type: 'started', task: task.id, round: task.round, agent: agent.name, from, ranOn }];
}

async function prepareWorktree(context: StepContext, task: Task): Promise<Worktree> {
  const { teams, worktrees } = context;
  const { team } = context.current;
  const label = worktreeLabelOf(task);
  // A reviewer sees exactly the commit that its verdict counts for.
  if (task.kind === 'review' && task.commit)
    return worktrees.ensure(team, label, { from: task.commit, branch: false });
  const git = teams.gitOf(team);
  const worktree = await worktrees.ensure(team, label, {
    from: await tipOf(git, team),
    branch: true,
  });
  const { commit } = task;
  if (commit) {
    const own = (await gitOf(teams, team)).at(worktree.path);
    await mergeForAgent(own, commit, () => catchUpDrafts(context, task, commit));
    await setUpAgain(context, label);
  }
  return worktree;
}

export async function post(context: StepContext, notice: Notice): Promise<Fact[]> {
  const { registry, lifecycle, mailbox, current } = context;
  const task = current.run.tasks.find(({ id }) => id === notice.task);
  const to = task ? registry.get(agentIdOf(current, task)) : leadOf(registry, current.team);
  if (to) {
    await mailbox.post({
      id: derivedId(current.id, 'notice', String(notice.number)),
      from: 'genie',
      to,
      body: spellVerbsFor(to.provider, notice.body) + (task ? '' : await guidanceIfDue(context)),
    });
    // A failure to resume is ignored here: the engine notices any agent that is down.
    if (task && to.status !== 'running')
      await registry.exclusive(to, (locked) => lifecycle.resume(locked)).catch(() => undefined);
  }
  return [{ type: 'posted', number: notice.number }];
}

/** A failure leaves the lead without the template, which genie then fills in from its text. */
async function guidanceIfDue({ teams, current: { team, wish, run } }: StepContext): Promise<string> {
  if (!wish || !run.isApproved || run.isPrWanted || team.pr !== null) return '';
  return guidanceForLead(teams, team, wish.title).then(
    (guidance) => `\n\n${guidance}`,
    () => '',
  );
}

export async function release(context: StepContext, task: Task): Promise<Fact[]> {
  const { registry, worktrees, current } = context;
  const agent = registry.get(agentIdOf(current, task, task.leftOver ?? task.round));
  if (agent) await stop(context, agent, task.state === 'merged' || task.verdict !== null);
  const rescue = await worktrees.remove(current.team, worktreeLabelOf(task));
  return [{ type: 'released', task: task.id, rescue }];
}

export async function close(context: StepContext): Promise<Fact[]> {
  const { registry, worktrees, current } = context;
  const members = registry
    .all()
    .filter(({ team, source }) => team === current.team.name && source === WISH_SOURCE);
  const lead = current.wish ? leadOf(registry, current.team) : undefined;
  await Promise.all([...members, ...(lead ? [lead] : [])].map((agent) => stop(context, agent, true)));
  for (const label of [CHECK, BASELINE, PUSH]) await worktrees.remove(current.team, label);
  return [{ type: 'closed' }];
}

async function stop(
  { registry, lifecycle, bus, signal }: StepContext,
  agent: Agent,
  isPatient: boolean,
): Promise<void> {
  const isInTurn = (): boolean => agent.status === 'running' && agent.progress.turn === 'running';
  if (isPatient && isInTurn()) await bus.first(() => !isInTurn(), signal, LAST_WORDS_MS);
  signal.throwIfAborted();
  await registry.exclusive(agent, (locked) => locked.status !== 'killed' && lifecycle.stop(locked));
}
