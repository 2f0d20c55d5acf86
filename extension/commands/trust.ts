import path from 'node:path';
import * as vscode from 'vscode';
import type { Request } from '../../protocol/client';
import type { TrustView } from '../../protocol/methods/workspace';
import { visible } from '../../protocol/text';
import type { Genie } from '../genie';
import type { Folder } from '../model/model';
import { confirm, notify } from '../ui/notify';
import { trustCoverage } from '../wording/reports';
import type { Run } from './command';
import { pickFolder } from './pick-folder';

const TRUST = 'Trust';
const NO_SETUP = 'Trust Without Set-up';
const WITHOUT = 'Continue Without Trust';
/** A dialog cuts off what does not fit. */
const MAX_DIALOG = { characters: 900, lines: 14 };

/** So that this window asks once about the same values. */
const declined = new Set<string>();

export const trustRepository: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, 'Trust Repository');
  if (!folder) return;
  // Whoever asks for this is offered the set-up again, even if they have declined it.
  const request = genie.connection.from(folder.path);
  const trust = await request('trust/show', { setup: true });
  if (isSettled(trust)) {
    notify('info', `${trust.workspace} is already trusted.`, {
      title: 'Revoke Trust',
      command: 'genie.revokeTrust',
    });
  } else {
    await grant(request, trust, await ask(genie, trust, grantsFor(trust)));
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
  const request = genie.connection.from(folder.path);
  const trust = await request('trust/show', {});
  const key = `${trust.fingerprint} ${trust.workspace}`;
  if (isSettled(trust) || declined.has(key)) return true;
  const answers = [...grantsFor(trust), ...(trust.state === 'trusted' ? [] : [WITHOUT])];
  const answer = await ask(genie, trust, answers);
  await grant(request, trust, answer);
  if (answer === WITHOUT) declined.add(key);
  return answer !== undefined;
}

function isSettled({ state, awaitsSetup }: TrustView): boolean {
  return state === 'trusted' && !awaitsSetup;
}

function grantsFor({ values }: TrustView): string[] {
  return values.some(({ isDetected }) => isDetected) ? [TRUST, NO_SETUP] : [TRUST];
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
async function grant(request: Request, trust: TrustView, answer: string | undefined): Promise<void> {
  if (answer !== TRUST && answer !== NO_SETUP) return;
  const setup = answer === TRUST && !trust.declinesSetup;
  await request('trust/grant', { fingerprint: trust.fingerprint, setup });
  confirm('Trusted the repository.');
}
