import { agentsGoingWith, howMerged } from '../../protocol/endings';
import { oneLine, plural } from '../../protocol/text';
import { agrees, confirm, notify, withProgress } from '../ui/notify';
import type { Run } from './command';
import { pickFolder } from './pick-folder';

export const cleanUp: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, 'Clean Up');
  if (!folder) return;
  const request = genie.connection.from(folder.path);
  const { teams, agents, kept, resumable } = await withProgress(
    'Looking…',
    request('runs/clean', { dryRun: true, force: true }),
  );
  const keptLines = kept.map(({ name, reason }) => `${name} stays: ${oneLine(reason, 200)}`);
  if (teams.length + agents.length === 0) {
    notify('info', ['There is nothing to clean up.', ...keptLines].join(' '));
    return;
  }
  const detail = [
    teams.length > 0 &&
      `Merged teams: ${teams.map((team) => `${team.name} (${howMerged(team)})`).join(', ')}.`,
    ...agentsGoingWith(teams),
    agents.length > 0 && `Agents that have long been stopped: ${agents.join(', ')}.`,
    resumable.length > 0 && `After this, these agents can't be resumed: ${resumable.join(', ')}.`,
    ...keptLines,
  ];
  const what = [
    teams.length > 0 && plural(teams.length, 'team'),
    agents.length > 0 && plural(agents.length, 'agent'),
  ];
  const question = `Remove ${what.filter(Boolean).join(' and ')}?`;
  if (!(await agrees(question, detail.filter(Boolean).join('\n\n'), 'Remove'))) return;
  const { freedBytes } = await withProgress(
    'Cleaning up…',
    request('runs/clean', { force: resumable.length > 0 }),
  );
  confirm(`Freed ${(freedBytes / 2 ** 20).toFixed(1)} MB.`);
};
