import path from 'node:path';
import * as vscode from 'vscode';
import type { TrustView } from '../../protocol/methods/workspace';
import { visible } from '../../protocol/text';
import type { Genie } from '../genie';
import type { Folder } from '../model/model';
import { confirm, notify } from '../ui/notify';
import { trustCoverage } from '../wording/reports';
import type { Run } from './command';
import { pickFolder } from './pick-folder';

const TRUST = 'Trust';
const WITHOUT = 'Continue Without Trust';
/** A dialog cuts off what does not fit. */
const MAX_DIALOG = { characters: 900, lines: 14 };

/** So that this window asks once about the same values. */
const declined = new Set<string>();

export const trustRepository: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, 'Trust Repository');
  if (!folder) return;
  const trust = await genie.connection.from(folder.path)('trust/show', {});
  if (trust.state === 'trusted') {
    notify('info', `${trust.workspace} is already trusted.`, {
      title: 'Revoke Trust',
      command: 'genie.revokeTrust',
    });
  } else if (await ask(genie, trust, [TRUST])) {
    await grant(genie, trust);
  }
};

export const revokeTrust: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, 'Revoke Repository Trust');
  if (!folder) return;
  await genie.connection.from(folder.path)('trust/revoke', {});
  confirm('The repository is no longer trusted.');
};

/** Asks before the first agent starts in a repository. False when the user cancels. */
export async function offerTrust(genie: Genie, folder: Pick<Folder, 'path'>): Promise<boolean> {
  const trust = await genie.connection.from(folder.path)('trust/show', {});
  const key = `${trust.fingerprint} ${trust.workspace}`;
  if (trust.state === 'trusted' || declined.has(key)) return true;
  const answer = await ask(genie, trust, [TRUST, WITHOUT]);
  if (answer === TRUST) await grant(genie, trust);
  if (answer === WITHOUT) declined.add(key);
  return answer !== undefined;
}

async function ask({ reports }: Genie, trust: TrustView, answers: string[]): Promise<string | undefined> {
  const question = `Let Genie trust ${visible(path.basename(trust.workspace))}?`;
  const detail = `${visible(trust.workspace)}\n\n${trustCoverage(trust)}`;
  if (detail.length <= MAX_DIALOG.characters && detail.split('\n').length <= MAX_DIALOG.lines) {
    return vscode.window.showWarningMessage(question, { modal: true, detail }, ...answers);
  }
  await reports.show('What trust covers', detail);
  return vscode.window.showQuickPick(answers, {
    title: question,
    placeHolder: 'Read what trust covers in the editor, then choose',
    ignoreFocusOut: true,
  });
}

/** The fingerprint makes the controller refuse if the values changed while they were shown. */
async function grant({ connection }: Genie, { workspace, fingerprint }: TrustView): Promise<void> {
  await connection.from(workspace)('trust/grant', { fingerprint });
  confirm('Trusted the repository.');
}
