import { existsSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import type { Request } from '../../protocol/client';
import type { Genie } from '../genie';
import type { Folder, Model } from '../model/model';
import { hostItem } from '../wording/host';
import { withoutIcons } from '../wording/inert';
import { earlierFirst } from './choices';
import { required } from './drafts';
import { pickOne } from './pick-one';

/** Neither: in the folder itself. */
export interface Place {
  team?: string;
  worktree?: boolean;
  branch?: string;
  host?: string;
}

/** Empty for this host. */
interface HostChoice {
  name?: string;
  checkout?: string;
}

export async function pickPlace(
  { connection, model }: Genie,
  folder: Folder,
  title: string,
  earlier?: Place,
): Promise<Place | undefined> {
  const host = await pickHost(connection.from(folder.path), title, earlier?.host);
  return host && pickCheckout(model, folder, host, title, earlier);
}

/** Asks only where there is another host. One that can't take the agent says why, and picking it gives the remedy. */
async function pickHost(request: Request, title: string, earlier?: string): Promise<HostChoice | undefined> {
  const hosts = await request('hosts/list', {});
  if (hosts.length < 2) return {};
  const items = hosts.map((host) => ({
    choice: host.self ? {} : { name: host.name, checkout: host.checkout ?? '' },
    ...hostItem(host),
  }));
  return (
    await pickOne(
      earlierFirst(items, ({ choice }) => choice.name === earlier && earlier !== undefined),
      { title, placeHolder: 'Select a host' },
    )
  )?.choice;
}

/** Outside git there is no choice. */
async function pickCheckout(
  model: Model,
  folder: Folder,
  host: HostChoice,
  title: string,
  earlier?: Place,
): Promise<Place | undefined> {
  if (![...folder.checkouts, folder.path].some((root) => existsSync(path.join(root, '.git')))) return {};
  const teams = model.teams
    .filter((team) => team.workspace === folder.workspace && (team.remote && team.host) === host.name)
    .sort((one, other) => Number(other.worktree === folder.path) - Number(one.worktree === folder.path));
  const items: (vscode.QuickPickItem & Place & { asksBranch?: true })[] = [
    {
      worktree: true,
      label: '$(git-branch) Its own worktree',
      description: 'from what you have committed here, apart from your files',
    },
    {
      label: host.name ? '$(folder) Its checkout' : '$(folder) This folder',
      description: withoutIcons(host.checkout ?? folder.path),
    },
    ...teams.map(({ name, branch }) => ({
      team: name,
      label: `$(organization) ${name}`,
      description: withoutIcons(branch),
    })),
    { worktree: true, asksBranch: true, label: '$(git-branch) A worktree of another branch…' },
  ];
  const wasChosen = ({ team, worktree, asksBranch }: (typeof items)[number]): boolean =>
    earlier !== undefined &&
    team === earlier.team &&
    worktree === earlier.worktree &&
    !asksBranch === !earlier.branch;
  const place = await pickOne(earlierFirst(items, wasChosen), {
    title,
    placeHolder: 'Select where it works',
  });
  if (!place?.asksBranch) return place && { ...place, host: host.name };
  const prompt = 'Name a branch of yours, or one of a remote, such as origin/main.';
  const typed = await vscode.window.showInputBox({
    title,
    placeHolder: 'The branch to start from',
    prompt,
    value: earlier?.branch,
    ignoreFocusOut: true,
    validateInput: required('Type a branch.'),
  });
  const branch = typed?.trim();
  return branch ? { worktree: true, branch, host: host.name } : undefined;
}
