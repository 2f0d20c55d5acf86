import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import * as vscode from 'vscode';
import { GenieError } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';
import type { Genie } from '../genie';
import { notify } from '../ui/notify';
import { WishNode } from '../views/nodes/wish-node';
import { withoutIcons } from '../wording/inert';
import { lookOfWish } from '../wording/wish';
import type { Run } from './command';
import { askAndSend } from './drafts';
import { slugOf, wishNameCheck } from './names';
import { pickFolder } from './pick-folder';
import { pickOne } from './pick-one';
import { planIn } from './plan-wish';

const TITLE = 'New Wish';
const SAVE_RETRY_DELAYS_MS = [1000, 2000, 4000, 8000];
const PLANNED = {
  label: '$(sparkle) From an Idea or an Issue',
  detail: 'A planner reads the code and writes the plan. No work starts until you have seen it.',
};
const BY_HAND = { label: '$(edit) From an Outline', detail: 'You write the plan yourself.' };

export const newWish: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  if (!folder) return;
  const way = await pickOne([PLANNED, BY_HAND], { title: TITLE, placeHolder: 'Select who writes the plan' });
  if (way === PLANNED) await planIn(genie, folder);
  if (way !== BY_HAND) return;
  const request = genie.connection.from(folder.path);
  const box = {
    title: TITLE,
    placeHolder: 'A short name, such as token-refresh',
    prompt: 'Genie writes an outline to .genie/wishes/<name>/WISH.md.',
    validateInput: wishNameCheck(request),
  };
  const created = await askAndSend(TITLE, box, (name) => request('wishes/new', { slug: slugOf(name) }));
  if (!created) return;
  void genie.wishes.read();
  await showWish(created.file);
};

export async function showWish(file: string, line = 1): Promise<void> {
  const selection = new vscode.Range(line - 1, 0, line - 1, 0);
  await vscode.window.showTextDocument(vscode.Uri.file(file), { selection, preview: false });
}

/** The file of the row, lens or tab that was clicked; else one that the user picks, the open one first. */
export async function pickWishFile(
  { wishes }: Genie,
  target: unknown,
  title: string,
): Promise<string | undefined> {
  if (target instanceof WishNode) return target.wish.file;
  if (target instanceof vscode.Uri) return target.fsPath;
  if (typeof target === 'string') return target;
  await wishes.read();
  const open = vscode.window.activeTextEditor?.document.uri.fsPath;
  const items = (wishes.all ?? [])
    .toSorted((one, other) => Number(other.file === open) - Number(one.file === open))
    .map((wish) => {
      const { icon, words } = lookOfWish(wish, undefined);
      return {
        file: wish.file,
        label: `$(${icon}) ${withoutIcons(oneLine(wish.title, 100))}`,
        description: withoutIcons(`${path.basename(wish.workspace)}/${wish.slug} · ${words}`),
      };
    });
  if (items.length === 0) {
    notify('info', 'There are no wishes yet.', { title: TITLE, command: 'genie.newWish' });
    return undefined;
  }
  const options = { title, placeHolder: 'Select a wish', matchOnDescription: true };
  return (await pickOne(items, options))?.file;
}

/** The controller reads the file, so what is on the screen must be in it. */
export async function saveWish(file: string): Promise<void> {
  const document = vscode.workspace.textDocuments.find(({ uri }) => uri.fsPath === file);
  if (!document?.isDirty || (await savePatiently(document))) return;
  throw new GenieError(
    'invalid_wish',
    `${file} has changes that could not be saved. Save it, and try again.`,
  );
}

/**
 * VS Code refuses a save while another, such as Auto Save's, runs its participants. That one may be slow, or end
 * without writing. A retry joins a write that is under way, however long it takes.
 */
async function savePatiently(document: vscode.TextDocument): Promise<boolean> {
  for (const delayMs of SAVE_RETRY_DELAYS_MS) {
    if ((await document.save()) || (await becomesSaved(document, delayMs))) return true;
  }
  return document.save();
}

async function becomesSaved(document: vscode.TextDocument, withinMs: number): Promise<boolean> {
  const deadline = Date.now() + withinMs;
  while (document.isDirty && Date.now() < deadline) await pause(20);
  return !document.isDirty;
}
