import { SETUP_SOURCE } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Spawner } from '../../agents/launch/spawner';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import type { Worktree } from '../../entities/worktree';
import { unattendedCall } from '../../system/rpc/handlers';
import { sandboxed } from '../../system/sandbox/command';
import { withInnerGit } from '../../system/sandbox/git-copy/script';
import { derivedId } from '../../support/derived-id';
import type { EventBus } from '../../support/event-bus';
import type { Crew } from './crew';
import { checkLiving, type Teams } from '../../state/teams/teams';
import type { WorktreeRows } from '../../state/teams/worktree-rows';

const OUTPUT_LINES = 40;

export interface SetupDeps {
  teams: Teams;
  worktreeRows: WorktreeRows;
  registry: AgentRegistry;
  spawner: Spawner;
  crew: Crew;
  bus: EventBus;
}

/** Runs the set-up in a pane of the team, which closes when it ends. A run outlives the controller. */
export class Setup {
  constructor(private readonly deps: SetupDeps) {}

  /** In a sandboxed team it runs in the sandbox, unless no agent has touched the worktree's code. */
  async run(
    team: Team,
    worktree: Worktree,
    command: string,
    { isUntouched, isDetected }: { isUntouched: boolean; isDetected: boolean },
  ): Promise<void> {
    const { registry, worktreeRows, crew, teams } = this.deps;
    const id = derivedId(worktree.id, 'setup', String(worktree.setups));
    const earlier = await registry.lookUp(id);
    const agent = earlier ?? (await this.start(id, team, worktree, command, { isUntouched, isDetected }));
    await this.ended(team, agent);
    await crew.kill(agent);
    checkLiving(team);
    await worktreeRows.update(worktree, { setups: worktree.setups + 1 });

    const { exitCode } = agent.progress;
    if (exitCode === 0) return;
    // A reboot ended the earlier run without an exit code, so run the command again.
    if (exitCode === undefined && earlier)
      return this.run(team, worktree, command, { isUntouched, isDetected });
    const printed = (agent.lastScreen ?? '').trimEnd();
    const output = printed.split('\n').slice(-OUTPUT_LINES).join('\n');
    const how = exitCode === undefined ? 'was stopped' : `failed with exit code ${exitCode}`;
    const failed = { command, status: exitCode ?? null, printed };
    const diagnosis =
      agent.options.runner &&
      (await teams.sandboxes.diagnoseSetup(team, worktree.path, teams.environmentOf(team), failed));
    const advice = diagnosis?.refused && diagnosis.notes.join('\n');
    const remedy = isDetected
      ? `Genie detected it as: ${command}\nMend the cause, set teams.setup to another command, or go without one: 'genie trust --no-setup'.`
      : 'Check the setting teams.setup, then try again.';
    throw new GenieError(
      'setup_failed',
      `The set-up ${how} in ${worktree.path}. ${advice ?? remedy}\n${output}`,
      { output, bySandbox: diagnosis?.refused },
    );
  }

  private async start(
    id: string,
    team: Team,
    worktree: Worktree,
    command: string,
    { isUntouched, isDetected }: { isUntouched: boolean; isDetected: boolean },
  ): Promise<Agent> {
    const { spawner, registry, teams } = this.deps;
    // Husky's install sets core.hooksPath for the user's checkout too. If they have its hooks, those are copied anyway.
    const env = isDetected ? { ...teams.environmentOf(team), HUSKY: '0' } : teams.environmentOf(team);
    const sandbox = isUntouched ? null : await teams.setupSandboxIn(team, worktree.path);
    await spawner.spawn(
      {
        requestId: id,
        name: 'setup',
        provider: 'shell',
        command,
        runner: sandbox ? sandboxed(sandbox, worktree.path, withInnerGit(sandbox, env.PATH)) : undefined,
        team: team.name,
        cwd: worktree.path,
        source: SETUP_SOURCE,
        env,
      },
      unattendedCall({ kind: 'cli', cwd: team.workspace }),
    );
    const agent = await registry.lookUp(id);
    if (!agent) throw new GenieError('internal', 'The pane of the set-up left no record.');
    return agent;
  }

  private async ended(team: Team, agent: Agent): Promise<void> {
    const isOver = (): boolean =>
      agent.progress.exitCode !== undefined || agent.status !== 'running' || team.phase === 'disbanded';
    if (!isOver()) await this.deps.bus.first(isOver, new AbortController().signal);
  }
}
