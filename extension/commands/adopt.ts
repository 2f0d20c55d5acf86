import path from 'node:path';
import type * as vscode from 'vscode';
import { callerEnvironment } from '../../protocol/client';
import type { OutsideConversation } from '../../protocol/methods/forks';
import { oneLine } from '../../protocol/text';
import { notify, warnOf, withProgress } from '../ui/notify';
import { formatTime } from '../webviews/shared/time';
import { providerLabel } from '../wording/agent';
import { withoutIcons } from '../wording/inert';
import { dotted } from '../wording/line';
import type { Run } from './command';
import { askAndSend } from './drafts';
import { nameCheck } from './names';
import { pickFolder } from './pick-folder';
import { pickOne } from './pick-one';
import { offerTrust } from './trust';

const TITLE = 'Adopt Conversation';
const PROMPT_WIDTH = 120;

export const adopt: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  if (!folder) return;
  const request = genie.connection.from(folder.path);
  const env = callerEnvironment(process.env);
  const found = await withProgress('Looking for conversations…', request('adoptions/list', { env }));
  if (found.length === 0) {
    notify('info', `No conversation in ${path.basename(folder.path)} began outside Genie.`);
    return;
  }
  const picked = await pickOne(
    found.map((conversation) => ({ conversation, ...itemOf(conversation, folder.workspace) })),
    { title: TITLE, placeHolder: 'Select a conversation that began outside Genie', matchOnDetail: true },
  );
  if (!picked || !(await offerTrust(genie, folder))) return;
  const { session } = picked.conversation;
  const check = nameCheck(request, 'agent');
  const box: vscode.InputBoxOptions = {
    title: TITLE,
    placeHolder: 'A name for the agent',
    prompt: picked.conversation.isOpen
      ? 'It is still open in another program. End that first.'
      : 'Leave this empty to have one chosen.',
    validateInput: (typed) => (typed.trim() ? check(typed) : undefined),
  };
  const result = await askAndSend(`adopt ${session}`, box, (typed, requestId) =>
    withProgress(
      'Adopting the conversation…',
      request('adoptions/create', { requestId, session, name: typed.trim() || undefined, env }),
    ),
  );
  if (!result) return;
  warnOf(result.warnings);
  genie.teamsView.select(result.agent.id);
  genie.panels.showTranscript(result.agent);
};

function itemOf(
  { session, provider, prompt, cwd, updatedAt, isOpen }: OutsideConversation,
  workspace: string,
): vscode.QuickPickItem {
  const facts = dotted(
    isOpen && 'Still open elsewhere',
    providerLabel(provider),
    formatTime(updatedAt),
    oneLine(path.relative(workspace, cwd), PROMPT_WIDTH),
    session.slice(0, 8),
  );
  return {
    label: `$(${isOpen ? 'lock' : 'comment-discussion'}) ${withoutIcons(oneLine(prompt, PROMPT_WIDTH))}`,
    detail: withoutIcons(facts),
  };
}
