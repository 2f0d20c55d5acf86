import * as vscode from 'vscode';
import type { TeamPhase } from '../../protocol/teams';
import type { Model } from '../model/model';
import { endOfWish } from '../wording/team';
import { notify } from './notify';

/** Tells when a wish's team is done; not one that already was when the window opened. */
export function announceTeamEnds(model: Model): { dispose(): void } {
  const phases = new Map<string, TeamPhase>();
  return model.onDidChange(() => {
    const isOn = vscode.workspace.getConfiguration('genie').get<string>('notifications') !== 'off';
    for (const team of model.teams) {
      const before = phases.get(team.id) ?? team.phase;
      phases.set(team.id, team.phase);
      const text = endOfWish(team);
      if (isOn && text && before !== team.phase)
        notify(
          'info',
          text,
          { title: 'Review Changes', command: 'genie.reviewChanges', argument: team.id },
          { title: 'Show', command: 'genie.openTeam', argument: team.id },
        );
    }
  });
}
