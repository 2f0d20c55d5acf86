import { rmSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { GenieEvent } from '../../../../protocol/events';
import type { GeniePaths } from '../../../../protocol/paths';
import type { AgentRegistry } from '../../../state/agents/registry';
import type { Agent } from '../../../entities/agent';
import type { Team } from '../../../entities/team';
import { providerOf } from '../../../providers/providers';
import type { SharedTask } from '../../../providers/team-channel';
import type { EventBus } from '../../../support/event-bus';
import { readJson, replaceFile } from '../../../support/files';
import { namesIn } from '../../../support/folders';
import type { Log } from '../../../support/log';
import type { Environment } from '../../../support/programs';
import type { Teams } from '../../../state/teams/teams';
import { addressesIn, recordAddresses } from '../../../state/teams/native-addresses';

const placesSchema = z.array(z.object({ provider: z.string(), folder: z.string(), name: z.string() }));
type Places = z.output<typeof placesSchema>;

export interface NativeTeamsDependencies {
  paths: GeniePaths;
  registry: Pick<AgentRegistry, 'all'>;
  teams: Pick<Teams, 'all' | 'find' | 'disbanding'>;
  bus: EventBus;
  log: Log;
}

/**
 * Writes each team into the config folders of the providers that have teams of their own. Each
 * folder is recorded before it is written to, so that it can be cleared after the members are gone.
 */
export class NativeTeams {
  /** By team id. */
  private readonly tasks = new Map<string, SharedTask[]>();
  private readonly closing = new AbortController();
  private readonly notes: string;

  constructor(private readonly deps: NativeTeamsDependencies) {
    this.notes = path.join(deps.paths.controller, 'native-teams');
  }

  start(): void {
    this.deps.bus.subscribe((event) => this.onEvent(event), this.closing.signal);
    this.updateAll();
  }

  close(): void {
    this.closing.abort();
  }

  /** Before a launch. Returns the name that the agent's provider knows its team by, if it has one there. */
  admit(agent: Agent, env: Environment): string | null {
    const team = agent.team === null ? undefined : this.deps.teams.find(agent.team);
    const channel = providerOf(agent.provider).teamChannel;
    if (!team || !channel) return null;
    const place = { provider: agent.provider, ...channel.placeFor(team, agent, env) };
    const known = this.placesOf(team.id);
    if (!known.some((other) => isDeepStrictEqual(other, place)))
      replaceFile(this.noteOf(team.id), JSON.stringify([...known, place]));
    this.update(team.id);
    return place.name;
  }

  /** Makes these the team's tasks, beside those that members made. Also for members that join later. Never throws. */
  showTasks(team: Team, tasks: SharedTask[]): void {
    if (isDeepStrictEqual(this.tasks.get(team.id), tasks)) return;
    this.tasks.set(team.id, structuredClone(tasks));
    this.update(team.id);
  }

  membersOf(team: string): Agent[] {
    return this.deps.registry.all().filter((agent) => agent.team === team);
  }

  private onEvent(event: GenieEvent): void {
    if (event.type === 'team') this.update(event.team.id);
    if (event.type === 'agent' && event.agent.status === 'killed') this.updateAll();
    if (event.type !== 'agent' || event.agent.team === null || event.agent.activity !== 'done') return;
    // A member may have ticked off a task that is not done, so the task list is written again.
    const team = this.deps.teams.find(event.agent.team);
    if (team && this.tasks.get(team.id)?.some(({ status }) => status !== 'completed')) this.update(team.id);
  }

  private updateAll(): void {
    for (const name of namesIn(this.notes))
      if (name.endsWith('.json')) this.update(path.basename(name, '.json'));
  }

  private update(teamId: string): void {
    const team = this.deps.teams.all().find(({ id }) => id === teamId);
    try {
      if (team) this.show(team);
      else this.remove(teamId);
    } catch (error) {
      this.deps.log.error(`Could not update the native files of the team ${team?.name ?? teamId}`, error);
    }
  }

  private show(team: Team): void {
    const members = this.membersOf(team.name);
    const tasks = this.tasks.get(team.id);
    for (const { id, provider } of members)
      if (providerOf(provider).teamChannel) recordAddresses(this.deps.paths, id, addressesIn(members));
    for (const place of this.placesOf(team.id)) {
      const channel = providerOf(place.provider).teamChannel;
      channel?.showRoster(place, team, members);
      if (tasks) channel?.showTasks(place, team.id, tasks);
    }
  }

  private remove(teamId: string): void {
    this.tasks.delete(teamId);
    for (const place of this.placesOf(teamId)) providerOf(place.provider).teamChannel?.remove(place, teamId);
    // The record of the folders stays while a member lives, because it may write a task and so bring a folder back.
    const leaving = this.deps.teams.disbanding().find(({ id }) => id === teamId);
    if (!leaving || this.membersOf(leaving.name).length === 0) rmSync(this.noteOf(teamId), { force: true });
  }

  private placesOf(teamId: string): Places {
    return placesSchema.safeParse(readJson(this.noteOf(teamId))).data ?? [];
  }

  private noteOf(teamId: string): string {
    return path.join(this.notes, `${teamId}.json`);
  }
}
