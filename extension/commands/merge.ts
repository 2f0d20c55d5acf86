import * as vscode from 'vscode';
import { newsOfMerge } from '../../protocol/endings';
import { causeOfError, GenieError } from '../../protocol/errors';
import type { Params } from '../../protocol/methods';
import type { TeamMerged } from '../../protocol/methods/merging';
import type { TeamView } from '../../protocol/teams';
import type { Genie } from '../genie';
import { agrees, note, notify } from '../ui/notify';
import { asSentences } from '../wording/held-files';
import { withoutLinks } from '../wording/inert';
import type { Run } from './command';
import { askCommitMessage, isRefusedMessage } from './commit-message';
import { askLeave, heldFilesIn } from './held-files';
import { pickOne } from './pick-one';
import { pickTeam } from './pickers';

type Choices = Omit<Params<'merging/merge'>, 'team'>;

const WAYS = [
  { label: '$(git-merge) Merge', description: 'keeps its commits', squash: false, isChecked: false },
  { label: '$(git-commit) Squash', description: 'makes it one commit', squash: true, isChecked: false },
  {
    label: '$(beaker) Check, Then Merge…',
    description: 'only if a command passes',
    squash: false,
    isChecked: true,
  },
  {
    label: '$(beaker) Check, Then Squash…',
    description: 'only if a command passes',
    squash: true,
    isChecked: true,
  },
];

/** By workspace, for as long as the window is open. */
const lastChecks = new Map<string, string>();

export const mergeTeam: Run = async (genie, target) => {
  const team = await pickTeam(genie, target, 'Merge Team');
  if (!team) return;
  const title = `Merge ${team.name} into ${team.base}`;
  const way = await pickOne(WAYS, {
    title,
    placeHolder: 'What is uncommitted is committed first. Nothing is pushed.',
  });
  if (!way) return;
  const check = way.isChecked ? await askCheck(team, title) : undefined;
  if (way.isChecked && check === undefined) return;
  await mergeAndTell(genie, team, { squash: way.squash, check });
};

async function askCheck({ workspace }: TeamView, title: string): Promise<string | undefined> {
  const check = await vscode.window.showInputBox({
    title,
    value: lastChecks.get(workspace) ?? '',
    placeHolder: 'A command, such as npm test',
    prompt: 'It runs on the merged result, outside your checkout.',
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() === '' ? 'Type a command.' : undefined),
  });
  if (check !== undefined) lastChecks.set(workspace, check);
  return check;
}

async function mergeAndTell(genie: Genie, team: TeamView, choices: Choices): Promise<void> {
  const merged = await merge(genie, team, choices);
  if (!merged) return;
  const { outcome, warnings, leftOut } = merged;
  const news = [newsOfMerge(merged), ...warnings].join(' ');
  if (leftOut.length > 0 && outcome !== 'handed-over') {
    // Not awaited: the command has ended, whether or not the notification is answered.
    void vscode.window.showWarningMessage(withoutLinks(news), 'Merge New Files Too').then(async (choice) => {
      if (choice === undefined) return;
      await mergeAndTell(genie, team, { ...choices, newFiles: true }).catch((error: unknown) =>
        notify('error', causeOfError(error)),
      );
    });
    return;
  }
  const next =
    outcome === 'handed-over'
      ? { title: 'Open Team', command: 'genie.openTeam' }
      : { title: 'Disband Team', command: 'genie.disband' };
  notify(warnings.length > 0 ? 'warning' : 'info', news, { ...next, argument: team.id });
}

/** Offers the way past each refusal that has one. Undefined if the user has cancelled, or has been told why not. */
async function merge(genie: Genie, team: TeamView, choices: Choices): Promise<TeamMerged | undefined> {
  const again = (more: Choices): Promise<TeamMerged | undefined> =>
    merge(genie, team, { ...choices, ...more });
  try {
    return await request(genie, team, choices);
  } catch (error) {
    if (!(error instanceof GenieError)) throw error;
    const cause = causeOfError(error);
    if (error.code === 'merge_conflict') {
      const detail = `${cause}\n\nThe team's agent can resolve it in its own worktree. Merge again when it is done.`;
      const isWanted = await agrees('Hand the conflict to the agent?', detail, 'Hand to Agent');
      return isWanted ? again({ handOver: true }) : undefined;
    }
    if (error.code === 'check_failed') {
      await genie.reports.show(`Check of ${team.name}`, `${cause}\n\n${String(error.details.output)}\n`);
      return undefined;
    }
    // A typed message that is refused goes back to its box.
    if (isRefusedMessage(error) && choices.message === undefined)
      return askCommitMessage(genie, team, cause, (message) => again({ message }));
    const held = heldFilesIn(error);
    if (held.length === 0) throw error;
    if (!(await vscode.window.showErrorMessage(withoutLinks(asSentences(cause)), 'Let a File Through…')))
      return undefined;
    const files = await askLeave(held, cause);
    return files.length > 0 ? again({ allowFiles: [...(choices.allowFiles ?? []), ...files] }) : undefined;
  }
}

async function request(genie: Genie, team: TeamView, choices: Choices): Promise<TeamMerged | undefined> {
  const title = `${choices.check === undefined ? 'Merging' : 'Checking and merging'} ${team.name}…`;
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, async (_progress, token) => {
    try {
      return await genie.connection.from(team.workspace, token)('merging/merge', {
        ...choices,
        team: team.name,
      });
    } catch (error) {
      if (!token.isCancellationRequested) throw error;
      note('The merge was cancelled.');
      return undefined;
    }
  });
}
