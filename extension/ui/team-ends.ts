import * as vscode from 'vscode';
import type { TeamPhase, TeamView } from '../../protocol/teams';
import type { Model } from '../model/model';
import { endOfWishes } from '../wording/team';
import { MERGE_MS, notificationLevel, notify, type Action } from './notify';

/** Tells when a wish's team is done; not one that already was when the window opened. A blocked one is announced as a need. */
export function announceTeamEnds(model: Model): vscode.Disposable {
  const phases = new Map<string, TeamPhase>();
  const ended: TeamView[] = [];
  let timer: NodeJS.Timeout | undefined;
  const concernsOf = ({ name }: TeamView): number => model.run(name)?.concerns.length ?? 0;
  const announce = (): void => {
    timer = undefined;
    const teams = ended.splice(0);
    if (notificationLevel() === 'off') return;
    const level = teams.some((team) => concernsOf(team) > 0) ? 'warning' : 'info';
    notify(level, endOfWishes(teams, concernsOf), ...actionsFor(teams));
  };
  const listener = model.onDidChange(() => {
    for (const team of model.teams) {
      const before = phases.get(team.id) ?? team.phase;
      phases.set(team.id, team.phase);
      if (team.wish !== null && team.phase === 'done' && before !== 'done') ended.push(team);
    }
    if (ended.length > 0) timer ??= setTimeout(announce, MERGE_MS);
  });
  return vscode.Disposable.from(listener, { dispose: () => clearTimeout(timer) });
}

function actionsFor([first, ...others]: TeamView[]): Action[] {
  if (!first || others.length > 0) return [{ title: 'Show', command: 'genie.teams.focus' }];
  return [
    { title: 'Review Changes', command: 'genie.reviewChanges', argument: first.id },
    { title: 'Show', command: 'genie.openTeam', argument: first.id },
  ];
}
