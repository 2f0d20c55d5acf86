import { existsSync, rmSync } from 'node:fs';
import type { GeniePaths } from '../../../protocol/paths';
import type { TeamView } from '../../../protocol/teams';
import type { EventBus } from '../../support/event-bus';
import { readJson, replaceFile } from '../../support/files';
import type { Log } from '../../support/log';
import { mirrorFile } from './places';

/** Shows teams to the world: in a mirror file each, and in events for clients. */
export class TeamAnnouncer {
  /** What each team last looked like, as JSON. */
  private readonly announced = new Map<string, string>();

  constructor(private readonly deps: { paths: GeniePaths; bus: EventBus; log: Log }) {}

  /** After a start, a team whose mirror is up to date is not announced again. */
  resume(view: TeamView): void {
    this.announced.set(view.id, jsonOf(readJson(mirrorFile(this.deps.paths, view.name))));
    this.announce(view);
  }

  /** Does nothing unless the team has changed. */
  announce(view: TeamView): void {
    const { paths, bus, log } = this.deps;
    const json = jsonOf(view);
    if (this.announced.get(view.id) === json) return;
    this.announced.set(view.id, json);
    try {
      replaceFile(mirrorFile(paths, view.name), json);
    } catch (error) {
      log.error(`Could not write the mirror of the team ${view.name}`, error);
    }
    bus.publish({ type: 'team', workspace: view.workspace, team: view });
  }

  /** Tells clients that a team is gone, if they have heard of it. */
  retract(view: TeamView): void {
    if (!this.announced.delete(view.id)) return;
    this.deps.bus.publish({ type: 'team', workspace: view.workspace, team: { ...view, phase: 'disbanded' } });
  }

  forget({ id, name }: Pick<TeamView, 'id' | 'name'>): void {
    const mirror = mirrorFile(this.deps.paths, name);
    if (existsSync(mirror)) rmSync(mirror);
    this.announced.delete(id);
  }
}

function jsonOf(view: unknown): string {
  return `${JSON.stringify(view, null, 2)}\n`;
}
