import * as vscode from 'vscode';
import type { Genie } from '../genie';
import type { Need } from '../model/need';
import { endOfRequest, tellOfLoss } from '../ui/answers';
import { note } from '../ui/notify';
import type { WriterView } from '../webviews/contracts';
import { whoNeeds } from '../wording/need';
import { withInputKept } from './choices';
import { writeAndSend } from './drafts';

/** For a need that has gone before the user got to it. Of a request or a prompt, it says who answered, and how. */
export async function tellOfEnd(genie: Genie, needId: string, lead: string, words?: string): Promise<void> {
  const end = await endOf(genie, needId);
  if (end === undefined) note('That no longer waits for you.');
  else tellOfLoss(`${lead} ${end}`.trim(), words ?? genie.unsent.get(needId)?.text);
}

async function endOf({ connection, model, paths }: Genie, needId: string): Promise<string | undefined> {
  const [, kind, id = '', prompt = ''] = /^(approval|prompt):([^:]+):?(.*)$/.exec(needId) ?? [];
  if (kind === 'prompt') {
    const agent = model.agent(id);
    if (!agent) return 'That agent is gone.';
    return (await connection.from(agent.workspace)('agents/promptEnd', { agent: id, prompt })).end;
  }
  if (kind !== 'approval' || model.approvals.some(({ approval }) => approval.id === id)) return undefined;
  const approval = await connection.from(model.workspaces[0] ?? paths.home)('approvals/wait', { id });
  const who = whoNeeds({ name: approval.agent_name, agent: model.agent(approval.agent_id ?? ''), approval });
  return endOfRequest(who, id, approval);
}

/**
 * Gives `ask` a token that closes its list or box when the need is dealt with elsewhere, and then says what
 * happened. `ask` reports what is typed, so that the words are not lost with it.
 */
export async function whileWaiting<Result>(
  genie: Genie,
  { id }: Need,
  ask: (token: vscode.CancellationToken, onType: (words: string) => void) => Thenable<Result | undefined>,
): Promise<Result | undefined> {
  const source = new vscode.CancellationTokenSource();
  const closeIfGone = (): void => {
    if (!genie.needs.find(id)) source.cancel();
  };
  const listener = genie.needs.onDidChange(closeIfGone);
  let typed = '';
  try {
    closeIfGone();
    const { token } = source;
    const result = token.isCancellationRequested ? undefined : await ask(token, (words) => (typed = words));
    if (result === undefined && token.isCancellationRequested)
      await tellOfEnd(genie, id, 'Nothing was sent.', typed);
    return result;
  } finally {
    listener.dispose();
    source.dispose();
  }
}

/** Asks for the words of an answer, in a box that lasts no longer than its need. */
export async function askForWords(
  genie: Genie,
  need: Need,
  box: WriterView,
  send: (text: string) => Promise<unknown>,
): Promise<void> {
  await whileWaiting(genie, need, (token, onType) => {
    onType(box.value ?? '');
    // The answer itself ends the need, and must not be taken for someone else's.
    const sendOwn = (text: string): Promise<boolean> => send(text).then(() => true);
    return writeAndSend(genie, need.id, { ...box, isBeside: true, onChange: onType, token }, sendOwn);
  }).catch((error: unknown) => {
    throw withInputKept(error, need.id);
  });
}
