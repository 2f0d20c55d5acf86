import * as vscode from 'vscode';
import { callerEnvironment, ControllerClient, controllerLost } from '../../protocol/client';
import { SPECIALIST_NAMES, SPECIALISTS, type CouncilReport } from '../../protocol/council';
import { dial } from '../../protocol/dial';
import type { Params } from '../../protocol/methods';
import type { Genie } from '../genie';
import { notify } from '../ui/notify';
import { withoutLinks } from '../wording/inert';
import type { Run } from './command';
import { askAndSend } from './drafts';
import { pickFolder, pickProvider } from './pickers';
import { offerTrust } from './trust';

const TITLE = 'Ask the Council';

export const askCouncil: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  if (!folder || !(await offerTrust(genie, folder))) return;
  const box = {
    title: TITLE,
    placeHolder: 'A question, such as: Should sessions move to Redis?',
    prompt: 'Read-only specialists answer it in two rounds. That takes some minutes.',
    validateInput: (text: string) => (text.trim() ? undefined : 'Type a question.'),
  };
  const result = await askAndSend(TITLE, box, async (question) => {
    const members = await pickMembers();
    const choice = members && (await pickProvider(TITLE, ['claude', 'codex']));
    if (!choice) return undefined;
    const env = callerEnvironment(process.env);
    return convene(genie, folder.path, { question, members, provider: choice.provider, env });
  });
  if (!result) return;
  if (result.warnings.length > 0) notify('warning', result.warnings.join(' '));
  if (result.path === null) await genie.reports.show('Council.md', result.report);
  else await vscode.window.showTextDocument(vscode.Uri.file(result.path), { preview: false });
};

async function pickMembers(): Promise<string[] | undefined> {
  const items = SPECIALIST_NAMES.map((label) => ({ label, description: SPECIALISTS[label], picked: true }));
  const options = { title: TITLE, placeHolder: 'Select the members', ignoreFocusOut: true };
  return (await vscode.window.showQuickPick(items, { ...options, canPickMany: true }))?.map(
    ({ label }) => label,
  );
}

/** On a connection of its own, since closing that is what cancels a council. Undefined once cancelled. */
async function convene(
  { paths }: Genie,
  cwd: string,
  params: Params<'council/ask'>,
): Promise<CouncilReport | undefined> {
  const socket = await dial(paths);
  if (!socket) throw controllerLost();
  const client = new ControllerClient(socket, { kind: 'editor', cwd });
  const options = { location: vscode.ProgressLocation.Notification, title: 'Council', cancellable: true };
  return vscode.window.withProgress(options, async (bar, token) => {
    let shown = 0;
    client.onEvent((event) => {
      if (event.type !== 'council') return;
      const { finished, total, text } = event.progress;
      bar.report({ message: withoutLinks(text), increment: (100 * (finished - shown)) / total });
      shown = finished;
    });
    token.onCancellationRequested(() => client.close());
    try {
      return await client.request('council/ask', params);
    } catch (error) {
      if (token.isCancellationRequested) return undefined;
      throw error;
    } finally {
      client.close();
    }
  });
}
