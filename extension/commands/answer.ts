import * as vscode from 'vscode';
import { oneLine, revealed } from '../../protocol/text';
import type { AgentNeed } from '../model/need';
import { withProgress } from '../ui/notify';
import { withoutIcons } from '../wording/inert';
import { textOfNeed, whoNeeds } from '../wording/need';
import { choicesOf, questionOf } from '../wording/prompt';
import { openTerminal } from './agents';
import type { Run } from './command';
import { askAndSend, required } from './drafts';
import { pickNeed, sendAnswer, whileWaiting } from './needs';

/** About what a quick pick's title holds. */
const TITLE_WIDTH = 80;
/** Editor lines that a quick pick covers, besides one for each option. */
const QUICK_PICK_LINES = 3;
const OWN_WORDS: Item = { label: '$(edit) Type an answer...', alwaysShow: true };

interface Item extends vscode.QuickPickItem {
  option?: { number: number; label: string };
}

export const answer: Run = async (genie, target) => {
  const need = await pickNeed(genie, target, {
    title: 'Answer',
    among: (candidate): candidate is AgentNeed => candidate.kind === 'prompt',
    none: 'No agent waits for an answer.',
  });
  if (!need) return;
  const { id: agent, prompt } = need.agent;
  const question = revealed(questionOf(textOfNeed(need)));
  const title = oneLine(question, TITLE_WIDTH);
  if (!prompt || choicesOf(need.agent).options.length === 0) return openTerminal(genie, agent);
  // Nobody should answer a plan or a warning from its first words. A terminal would resize the dialog.
  if (question.length > TITLE_WIDTH) {
    const underQuickPick = '\n'.repeat(QUICK_PICK_LINES + prompt.options.length);
    const text = `${underQuickPick}${question}\n\n(As its screen shows it. Its terminal may hold more.)\n`;
    await genie.reports.show(`${need.name} asks`, text, { wraps: true });
  }

  const request = genie.connection.from(need.workspace);
  const send = (choice: string): Promise<void> =>
    sendAnswer(
      withProgress('Answering…', request('agents/answer', { agent, choice, prompt: prompt.id })),
      `Answered ${whoNeeds(need)}.`,
    );
  const picked = await whileWaiting(genie, need, (token) => pickItems(need, title, token));
  const options = picked.flatMap(({ option }) => option ?? []);
  if (picked.includes(OWN_WORDS)) {
    await askAndSend(
      need.id,
      {
        title,
        placeHolder: `Your answer to ${whoNeeds(need)}`,
        // An answer is either options or text, so what was ticked goes along as words.
        value: options.map(({ label }) => `${label}, `).join(''),
        valueSelection: [Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER],
        validateInput: required('Type an answer.'),
      },
      (text) => send(`text:${text}`),
    );
  } else if (options.length > 0) {
    await send(options.map(({ number }) => number).join(','));
  }
};

async function pickItems(need: AgentNeed, title: string, token: vscode.CancellationToken): Promise<Item[]> {
  const { options, takesSeveral, takesText } = choicesOf(need.agent);
  const items: Item[] = [
    ...options.map((option) => ({
      option,
      label: withoutIcons(revealed(option.label)),
      picked: option.picked,
    })),
    ...(takesText ? [OWN_WORDS] : []),
  ];
  const placeHolder = `Select ${takesSeveral ? 'all that apply' : 'an answer'} for ${whoNeeds(need)}`;
  const settings = { title, placeHolder, ignoreFocusOut: true, canPickMany: takesSeveral };
  return [(await vscode.window.showQuickPick(items, settings, token)) ?? []].flat();
}
