import * as vscode from 'vscode';
import { callerEnvironment, type ControllerClient } from '../../protocol/client';
import { SPECIALIST_NAMES, SPECIALISTS, type CouncilReport } from '../../protocol/council';
import type { Params } from '../../protocol/methods';
import { warnOf } from '../ui/notify';
import { inEditorWords } from '../wording/actions';
import { withoutLinks } from '../wording/inert';
import { KeptChoices } from './choices';
import type { Run } from './command';
import { writeAndSend } from './drafts';
import { pickFolder } from './pick-folder';
import { pickProvider } from './pick-provider';
import { offerTrust } from './trust';

const TITLE = 'Ask the Council';
const LOG_LINK = '([log](command:genie.showControllerLog))';

const kept = new KeptChoices<{ members: readonly string[]; provider?: string }>();

export const askCouncil: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  if (!folder || !(await offerTrust(genie, folder))) return;
  const box = {
    title: TITLE,
    placeHolder: 'A question, such as: Should sessions move to Redis?',
    prompt: 'Read-only specialists answer it in two rounds. That takes some minutes.',
    ifEmpty: 'Type a question.',
    button: 'Select Members',
  };
  await kept.run(folder.path, { members: SPECIALIST_NAMES }, async (chosen) => {
    const result = await writeAndSend(genie, TITLE, box, async (question) => {
      const members = await pickMembers(chosen.members);
      const choice =
        members &&
        (await pickProvider(genie.connection.from(folder.path), {
          title: TITLE,
          among: ({ isGuarded }) => isGuarded,
          earlier: chosen.provider,
        }));
      if (!choice) return undefined;
      const { provider } = choice;
      Object.assign(chosen, { members, provider });
      const params = { question, members, provider, env: callerEnvironment(process.env) };
      return genie.connection.apart(folder.path, (client) => convene(client, params));
    });
    if (!result) return;
    warnOf(result.warnings);
    if (result.path === null) await genie.reports.show('Council.md', result.report);
    else await vscode.window.showTextDocument(vscode.Uri.file(result.path), { preview: false });
  });
};

/** Asks until there is at least one. */
async function pickMembers(
  ticked: readonly string[],
  placeHolder = 'Select the members',
): Promise<string[] | undefined> {
  const items = SPECIALIST_NAMES.map((label) => ({
    label,
    description: SPECIALISTS[label],
    picked: ticked.includes(label),
  }));
  const options = { title: TITLE, placeHolder, ignoreFocusOut: true };
  const picked = await vscode.window.showQuickPick(items, { ...options, canPickMany: true });
  return picked?.length === 0
    ? pickMembers([], 'The council needs a member. Select at least one')
    : picked?.map(({ label }) => label);
}

/** Closing the connection is what cancels a council. Undefined once cancelled. */
async function convene(
  client: ControllerClient,
  params: Params<'council/ask'>,
): Promise<CouncilReport | undefined> {
  const options = { location: vscode.ProgressLocation.Notification, title: 'Council', cancellable: true };
  return vscode.window.withProgress(options, async (bar, token) => {
    let shown = 0;
    client.onEvent((event) => {
      if (event.type !== 'council') return;
      const { finished, total, text } = event.progress;
      bar.report({
        message: `${withoutLinks(inEditorWords(text))} ${LOG_LINK}`,
        increment: (100 * (finished - shown)) / total,
      });
      shown = finished;
    });
    token.onCancellationRequested(() => client.close());
    try {
      return await client.request('council/ask', params);
    } catch (error) {
      if (token.isCancellationRequested) return undefined;
      throw error;
    }
  });
}
