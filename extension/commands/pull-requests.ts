import * as vscode from 'vscode';
import { causeOfError } from '../../protocol/errors';
import type { TeamView } from '../../protocol/teams';
import type { Genie } from '../genie';
import { confirm, notify, withProgress } from '../ui/notify';
import { asSentences } from '../wording/held-files';
import { withoutLinks } from '../wording/inert';
import type { Run } from './command';
import { askCommitMessage, isRefusedMessage } from './commit-message';
import { askLeave, heldFilesIn } from './held-files';
import { pickTeam } from './pickers';
import { askWording, type Wording } from './pull-request-wording';

const PUSH = 'Push';
const DESCRIBE = 'Set Title or Draft…';

/** Shows the team's pull request, and first creates it where there is none. */
export const openPullRequest: Run = async (genie, target) => {
  const team = await pickTeam(genie, target, 'Open Pull Request');
  if (!team) return;
  const url = team.pr ?? (await publish(genie, team));
  if (url) await vscode.env.openExternal(vscode.Uri.parse(url));
};

export const updatePullRequest: Run = async (genie, target) => {
  const choice = { among: ({ pr }: TeamView) => pr !== null, none: 'No team has a pull request.' };
  const team = await pickTeam(genie, target, 'Update Pull Request', choice);
  if (team && (await publish(genie, team))) confirm(`Pushed ${team.branch}.`);
};

async function publish(genie: Genie, team: TeamView): Promise<string | null> {
  const question = `Push ${team.branch} and ${team.pr ? 'update its' : 'create a'} pull request?`;
  const detail =
    team.wish === null
      ? "What is uncommitted in the team's worktree is committed first."
      : 'If the wish has not passed its review, the pull request says so.';
  const choice = await vscode.window.showWarningMessage(question, { modal: true, detail }, PUSH, DESCRIBE);
  if (choice === undefined) return null;
  const wording = choice === DESCRIBE ? await askWording(team) : {};
  return wording && push(genie, team, wording, []);
}

async function push(
  genie: Genie,
  team: TeamView,
  wording: Wording & { newFiles?: boolean },
  allowFiles: string[],
  message?: string,
): Promise<string | null> {
  async function offerLeave(held: string[], grounds: string): Promise<string | null> {
    const refusal = withoutLinks(asSentences(grounds));
    if (!(await vscode.window.showErrorMessage(refusal, 'Let a File Through…'))) return null;
    const files = await askLeave(held, grounds);
    // A team without a wish does not remember what was let through.
    return files.length > 0 ? push(genie, team, wording, [...allowFiles, ...files], message) : null;
  }

  const pushed = genie.connection.from(team.workspace)('runs/pr', {
    team: team.name,
    ...wording,
    allowFiles,
    message,
  });
  let status: Awaited<typeof pushed>;
  try {
    status = await withProgress(`Pushing ${team.branch}…`, pushed);
  } catch (error) {
    // A typed message that is refused goes back to its box.
    if (isRefusedMessage(error) && message === undefined) {
      const pushWith = async (another?: string): Promise<string | undefined> =>
        (await push(genie, team, wording, allowFiles, another)) ?? undefined;
      return (await askCommitMessage(genie, team, causeOfError(error), pushWith)) ?? null;
    }
    const held = heldFilesIn(error);
    if (held.length === 0) throw error;
    return offerLeave(held, causeOfError(error));
  }
  const { pr, reason, cause, phase, heldFiles, groups, fixes } = status;
  // A wish that has passed its review gives no error: it is blocked, though none of its work is.
  const isRefused = phase === 'blocked' && ![...groups, ...fixes].some(({ state }) => state === 'blocked');
  if (isRefused && heldFiles.length > 0) return offerLeave(heldFiles, cause ?? '');
  if (status.warnings?.length) {
    // Not awaited: the pull request is open, whether or not the notification is answered.
    void vscode.window
      .showWarningMessage(withoutLinks(status.warnings.join(' ')), 'Push New Files Too')
      .then(async (choice) => {
        if (choice === undefined) return;
        await push(genie, team, { newFiles: true }, allowFiles).catch((error: unknown) =>
          notify('error', causeOfError(error)),
        );
      });
  }
  if (pr === null && reason) notify('warning', cause ?? reason);
  return pr;
}
