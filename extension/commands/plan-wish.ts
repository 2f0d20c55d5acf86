import * as vscode from 'vscode';
import { callerEnvironment } from '../../protocol/client';
import { PLANNER_PROVIDERS } from '../../protocol/plans';
import type { Genie } from '../genie';
import { confirm, warnOf, withProgress } from '../ui/notify';
import { KeptChoices } from './choices';
import type { Run } from './command';
import { writeAndSend } from './drafts';
import { slugOf, wishNameCheck } from './names';
import { pickFolder } from './pick-folder';
import { modelOption, type AgentOptions } from './pick-program';
import { pickProvider } from './pick-provider';
import { offerTrust } from './trust';

const TITLE = 'Plan a Wish';
const SUGGESTED_WORDS = 4;

const kept = new KeptChoices<AgentOptions & { name?: string; provider?: string }>();

export const planWish: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  if (folder) await planIn(genie, folder);
};

export async function planIn(genie: Genie, folder: { path: string }): Promise<void> {
  if (!(await offerTrust(genie, folder))) return;
  const request = genie.connection.from(folder.path);
  const box = {
    title: TITLE,
    placeHolder: "What should change, in your own words. Or an issue's number or URL, or a file's path",
    prompt: 'A planner reads the code and writes the plan. No work starts until you have seen it.',
    ifEmpty: 'Type an idea.',
    button: 'Next',
  };
  await kept.run(folder.path, {}, async (chosen) => {
    const started = await writeAndSend(genie, TITLE, box, async (from, requestId) => {
      const name = await vscode.window.showInputBox({
        title: TITLE,
        placeHolder: 'A short name, such as token-refresh',
        prompt: 'The plan goes to .genie/wishes/<name>/WISH.md.',
        value: chosen.name ?? suggestedName(from),
        validateInput: wishNameCheck(request),
        ignoreFocusOut: true,
      });
      if (name === undefined) return undefined;
      const choice = await pickProvider(request, {
        title: TITLE,
        among: (provider) => plannerNamed(provider.name) !== undefined,
        options: () => [modelOption(chosen)],
        earlier: chosen.provider,
      });
      if (!choice) return undefined;
      const provider = plannerNamed(choice.provider);
      Object.assign(chosen, { name, provider });
      const env = callerEnvironment(process.env);
      const params = { requestId, slug: slugOf(name), from, provider, model: chosen.model, env };
      return withProgress('Starting the planner…', request('plans/start', params));
    });
    if (!started) return;
    warnOf(started.warnings);
    confirm(`Started ${started.agent.name}. The plan opens when it is ready.`);
    if (genie.model.agent(started.agent.id))
      await vscode.commands.executeCommand('genie.openTranscript', started.agent.id);
  });
}

function plannerNamed(wanted: string | undefined): (typeof PLANNER_PROVIDERS)[number] | undefined {
  return PLANNER_PROVIDERS.find((name) => name === wanted);
}

function suggestedName(idea: string): string {
  const issue = /(?:^|#|\/issues\/)(\d+)$/.exec(idea.trim())?.[1];
  const words = idea.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return issue === undefined ? words.slice(0, SUGGESTED_WORDS).join('-') : `issue-${issue}`;
}
