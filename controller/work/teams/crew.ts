import type { AgentLifecycle } from '../../agents/launch/lifecycle';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import { providerOf } from '../../providers/providers';
import { isWithin } from '../../support/files';

/** Finds the agents of a team or a folder, and ends their work. */
export class Crew {
  constructor(private readonly deps: { registry: AgentRegistry; lifecycle: AgentLifecycle }) {}

  of(team: Team): Agent[] {
    return this.deps.registry.all().filter((agent) => agent.team === team.name);
  }

  in(folder: string): Agent[] {
    return this.deps.registry.all().filter((agent) => isWithin(folder, agent.cwd));
  }

  async stop(agents: Agent[]): Promise<void> {
    const { registry, lifecycle } = this.deps;
    await Promise.all(
      agents.map((agent) =>
        registry.exclusive(agent, (locked) => locked.status !== 'killed' && lifecycle.stop(locked)),
      ),
    );
  }

  /** Removes the agents for good. They are stopped first, so that each saves its conversation, which stays readable. */
  async dismiss(agents: Agent[]): Promise<void> {
    await this.stop(agents.filter((agent) => providerOf(agent.provider).converses));
    await Promise.all(agents.map((agent) => this.kill(agent)));
  }

  async kill(agent: Agent): Promise<void> {
    await this.deps.registry.exclusive(agent, (locked) => this.deps.lifecycle.kill(locked));
  }
}
