import type { Teams } from '../../state/teams/teams';
import type { EventBus } from '../../support/event-bus';
import type { WishEngine } from './engine';

/** A team's status holds its pull request too, so clients get the status again when that changes. */
export function announcePullRequests(deps: { teams: Teams; engine: WishEngine; bus: EventBus }): void {
  const { teams, engine, bus } = deps;
  const announced = new WeakMap<object, string>();
  bus.subscribe((event) => {
    const team = event.type === 'team' && event.team.pullRequest ? teams.find(event.team.name) : undefined;
    if (event.type !== 'team' || !team || !engine.runOf(team)) return;
    const json = JSON.stringify(event.team.pullRequest);
    if (announced.get(team) === json) return;
    announced.set(team, json);
    bus.publish({ type: 'run', workspace: team.workspace, status: engine.statusOf(team) });
  });
}
