import path from 'node:path';
import { GenieError } from '../../protocol/errors';
import type { Genie } from '../genie';
import type { Folder } from '../model/model';
import { TeamNode } from '../views/nodes/team-node';
import { WorkspaceNode } from '../views/nodes/workspace-node';
import { withoutIcons } from '../wording/inert';
import { pickOne } from './pick-one';

/** The folder that a row belongs to, or the only one; else one that the user picks. */
export async function pickFolder(
  { model, feed }: Genie,
  target: unknown,
  title: string,
): Promise<Folder | undefined> {
  const workspace = workspaceOf(target);
  const folders = model.folders.filter((folder) => workspace === undefined || folder.workspace === workspace);
  if (folders.length === 0) {
    throw new GenieError('invalid_folder', feed.problems[0] ?? 'Open a folder, then try again.');
  }
  if (folders.length === 1 || target instanceof TeamNode) return folders[0];
  const items = folders.map((folder) => ({
    folder,
    label: `$(folder) ${withoutIcons(path.basename(folder.path))}`,
    description: withoutIcons(path.dirname(folder.path)),
  }));
  return (await pickOne(items, { title, placeHolder: 'Select a folder' }))?.folder;
}

export function workspaceOf(target: unknown): string | undefined {
  if (target instanceof TeamNode) return target.team.workspace;
  return target instanceof WorkspaceNode ? target.workspace : undefined;
}
