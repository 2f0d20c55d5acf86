import * as vscode from 'vscode';
import { optionLines } from '../../protocol/agents';
import { oneLine, revealed } from '../../protocol/text';
import type { AgentNeed } from '../model/need';
import { sendChoice } from '../ui/answers';
import { withProgress } from '../ui/notify';
import { withoutIcons } from '../wording/inert';
import { whoNeeds } from '../wording/need';
import { choicesOf } from '../wording/prompt';
import { openTerminal } from './agents';
import type { Run } from './command';
import { askForWords, whileWaiting } from './late';
import { pickNeed } from './needs';

/** About what a quick pick's title holds. */
const TITLE_WIDTH = 80;
/** Editor lines that a quick pick covers, besides its rows, and those that a row covers. */
const QUICK_PICK_LINES = 3;
const ROW_LINES = 1.2;
const OWN_WORDS: Item = { label: '$(edit) Type an answer...', alwaysShow: true };

interface Item extends vscode.QuickPickItem {
  option?: { number: number; label: string };
}

interface Picked {
  items: readonly Item[];
  /** Set if the user wants to answer in words: what they have typed so far. */
  words?: string;
}

export const answer: Run = async (genie, target) => {
  const need = await pickNeed(genie, target, {
    title: 'Answer',
    among: (candidate): candidate is AgentNeed => candidate.kind === 'prompt',
    none: 'No agent waits for an answer.',
    ifLate: 'Nothing was sent.',
  });
  if (!need) return;
  const { id: agent, prompt } = need.agent;
  const { options: offered } = choicesOf(need.agent);
  if (!prompt || offered.length === 0) return openTerminal(genie, agent);
  const question = revealed([prompt.title, prompt.text].filter(Boolean).join(' · '));
  const title = oneLine(question, TITLE_WIDTH);
  const isCut = (text: string): boolean => oneLine(text, TITLE_WIDTH) !== text;
  // Nobody should answer a plan or a warning from its first words. A terminal would resize the dialog.
  if ([question, ...offered.flatMap(({ label, description }) => [label, description])].some(isCut)) {
    const described = offered.filter(({ description }) => description).length;
    const underQuickPick = '\n'.repeat(
      QUICK_PICK_LINES + Math.ceil(ROW_LINES * (prompt.options.length + described)),
    );
    const whole = revealed([prompt.text, '', ...optionLines(prompt)].join('\n'));
    await genie.reports.show(`${need.name} asks`, `${underQuickPick}${whole}\n`, { wraps: true });
  }

  const request = genie.connection.from(need.workspace);
  const send = (choice: string): Promise<unknown> =>
    withProgress('Answering…', sendChoice(request, whoNeeds(need), { agent, choice, prompt: prompt.id }));
  const hasWords = genie.unsent.get(need.id) !== undefined;
  const picked = await whileWaiting(genie, need, (token, onType) =>
    pickItems(need, title, hasWords, token, onType),
  );
  if (!picked) return;
  const options = picked.items.flatMap(({ option }) => option ?? []);
  if (picked.words === undefined) {
    await send(options.map(({ number }) => number).join(','));
    return;
  }
  const box = {
    title,
    placeHolder: `Your answer to ${whoNeeds(need)}`,
    // An answer is either options or text, so what was ticked goes along as words.
    value: [...options.map(({ label }) => label), picked.words].join(', '),
    ifEmpty: 'Type an answer.',
    button: 'Answer',
  };
  await askForWords(genie, need, box, (text) => send(`text:${text}`));
};

function pickItems(
  need: AgentNeed,
  title: string,
  hasWords: boolean,
  token: vscode.CancellationToken,
  onType: (words: string) => void,
): Promise<Picked | undefined> {
  const { options, takesSeveral, takesText } = choicesOf(need.agent);
  const list = vscode.window.createQuickPick<Item>();
  list.title = title;
  list.placeholder = `Select ${takesSeveral ? 'all that apply' : 'an answer'} for ${whoNeeds(need)}`;
  list.ignoreFocusOut = true;
  list.canSelectMany = takesSeveral;
  list.items = [
    ...options.map((option) => ({
      option,
      label: withoutIcons(revealed(option.label)),
      detail: withoutIcons(revealed(option.description)),
      picked: option.picked,
    })),
    ...(takesText ? [OWN_WORDS] : []),
  ];
  if (takesSeveral) list.selectedItems = list.items.filter(({ picked }) => picked);
  if (takesText && hasWords) list.activeItems = [OWN_WORDS];

  return new Promise((resolve) => {
    list.onDidChangeValue(onType);
    list.onDidAccept(() => {
      const { selectedItems: items, value } = list;
      // Typing also filters the list. Words that lead to nothing selected are the user's own.
      const hasFiltered = items.some(({ option }) => option && startsAWord(option.label, value));
      const words = hasFiltered ? '' : value;
      if (items.includes(OWN_WORDS) || (takesText && words.trim() !== ''))
        resolve({ items: takesSeveral ? items : [], words });
      else if (items.length > 0) resolve({ items });
      else return;
      list.hide();
    });
    list.onDidHide(() => {
      resolve(undefined);
      list.dispose();
    });
    token.onCancellationRequested(() => list.hide());
    list.show();
  });
}

/** VS Code's filter also finds `no` in `Keep it, as it is unknown`, and selects that. */
function startsAWord(label: string, typed: string): boolean {
  const spaced = (text: string): string =>
    ` ${text
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, ' ')
      .trim()}`;
  return spaced(label).includes(spaced(typed));
}
