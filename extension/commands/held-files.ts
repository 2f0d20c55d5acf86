import * as vscode from 'vscode';
import { GenieError } from '../../protocol/errors';
import type { TeamView } from '../../protocol/teams';
import { agrees, confirm, note, warnOf } from '../ui/notify';
import { fileName, groundsOf, leaveRequest } from '../wording/held-files';
import { withoutIcons } from '../wording/inert';
import type { Run } from './command';
import { groupTargetOf } from './group-target';
import { pickTeam } from './pickers';

const TITLE = 'Let a File Through';

export const letFileThrough: Run = async (genie, target) => {
  const among = ({ name }: TeamView): boolean => (genie.model.run(name)?.heldFiles.length ?? 0) > 0;
  const none = 'No file is held back.';
  const clicked = groupTargetOf(target);
  const team = await pickTeam(genie, clicked?.teamId ?? target, TITLE, { among, none });
  if (!team) return;
  const status = genie.model.run(team.name);
  if (!status || !among(team)) {
    note(none);
    return;
  }
  const task = [...status.groups, ...status.fixes].find(({ id }) => id === clicked?.group);
  const allowFiles = await askLeave(task?.heldFiles ?? status.heldFiles, groundsOf(status));
  if (allowFiles.length === 0) return;
  const request = genie.connection.from(team.workspace);
  const { warnings = [] } = await request('runs/continue', { team: team.name, allowFiles });
  warnOf(warnings);
  confirm(`Let ${allowFiles.map(fileName).join(', ')} through.`);
};

/** Those of the held files that the user chooses and confirms. */
export async function askLeave(held: string[], grounds: string): Promise<string[]> {
  const files = held.length > 1 ? await pickFiles(held) : held;
  if (files.length === 0) return [];
  const { question, detail } = leaveRequest(files, grounds);
  return (await agrees(question, detail, 'Let Through')) ? files : [];
}

async function pickFiles(held: string[]): Promise<string[]> {
  const picked = await vscode.window.showQuickPick(
    held.map((file) => ({ file, label: withoutIcons(fileName(file)) })),
    {
      title: TITLE,
      placeHolder: 'Select the files that may be published as they are',
      canPickMany: true,
      ignoreFocusOut: true,
    },
  );
  return (picked ?? []).map(({ file }) => file);
}

export function heldFilesIn(error: unknown): string[] {
  const files = error instanceof GenieError && error.code === 'unpublishable' && error.details.files;
  return Array.isArray(files) ? files.map(String) : [];
}
