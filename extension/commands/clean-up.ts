import * as vscode from 'vscode';
import type { Request } from '../../protocol/client';
import { agentsGoingWith, howMerged } from '../../protocol/endings';
import type { TrashEntry } from '../../protocol/methods/rescue';
import type { CleanReport } from '../../protocol/methods/runs';
import { megabytes, oneLine, plural } from '../../protocol/text';
import { agrees, confirm, notify, withProgress } from '../ui/notify';
import { trashAmount, unsavedLines } from '../wording/trash';
import type { Run } from './command';
import { pickFolder } from './pick-folder';
import { SHOW_TRASH } from './trash';

const REMOVE = 'Remove';
const DELETE_UNSAVED = 'Delete Unsaved Work…';

export const cleanUp: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, 'Clean Up');
  if (!folder) return;
  const request = genie.connection.from(folder.path);
  const plan = await withProgress('Looking…', request('runs/clean', { dryRun: true, force: true }));
  const { teams, agents, resumable } = plan;
  const { freed, kept } = plan.trash;
  const what = [
    teams.length > 0 && plural(teams.length, 'team'),
    agents.length > 0 && plural(agents.length, 'agent'),
    freed.length > 0 && `${plural(freed.length, 'worktree')} in the trash`,
  ].filter((part) => part !== false);
  if (what.length + kept.length === 0) {
    notify('info', ['There is nothing to clean up.', ...keptLines(plan)].join(' '));
    return;
  }
  const detail = [
    teams.length > 0 &&
      `Merged teams: ${teams.map((team) => `${team.name} (${howMerged(team)})`).join(', ')}.`,
    ...agentsGoingWith(teams),
    agents.length > 0 && `Agents that have long been stopped: ${agents.join(', ')}.`,
    resumable.length > 0 && `After this, these agents can't be resumed: ${resumable.join(', ')}.`,
    ...keptLines(plan),
    freed.length > 0 && `The trash has ${trashAmount(freed)} with nothing unsaved.`,
    kept.length > 0 && `The trash keeps ${trashAmount(kept)} with unsaved work.`,
  ];
  const answer = await vscode.window.showWarningMessage(
    what.length > 0
      ? `Remove ${new Intl.ListFormat('en').format(what)}?`
      : 'Only unsaved work is left to clean up.',
    { modal: true, detail: detail.filter(Boolean).join('\n\n') },
    ...(what.length > 0 ? [REMOVE] : []),
    ...(kept.length > 0 ? [DELETE_UNSAVED] : []),
  );
  if (answer === REMOVE) await withProgress('Cleaning up…', remove(request, resumable.length > 0));
  if (answer === DELETE_UNSAVED) await deleteUnsaved(request, kept);
};

function keptLines({ kept }: CleanReport): string[] {
  return kept.map(({ name, reason }) => `${name} stays: ${oneLine(reason, 200)}`);
}

async function remove(request: Request, force: boolean): Promise<void> {
  const report = await request('runs/clean', { force });
  confirm(`Freed ${megabytes(report.freedBytes)}.`);
  const saved = report.teams.filter(({ rescued }) => rescued.length > 0).map(({ name }) => name);
  if (saved.length > 0)
    notify('info', `The trash keeps the unsaved work of ${saved.join(', ')}.`, SHOW_TRASH);
  if (report.kept.length > 0) notify('info', keptLines(report).join(' '));
}

/** Deletes only the entries that the question has shown. */
async function deleteUnsaved(request: Request, entries: TrashEntry[]): Promise<void> {
  const detail = ['This work exists nowhere else:', ...unsavedLines(entries)].join('\n');
  if (!(await agrees(`Delete ${trashAmount(entries)} for good?`, detail, 'Delete'))) return;
  const names = entries.map(({ name }) => name);
  const { freedBytes } = await withProgress('Deleting…', request('rescue/free', { names, unsaved: true }));
  confirm(`Freed ${megabytes(freedBytes)}.`);
}
