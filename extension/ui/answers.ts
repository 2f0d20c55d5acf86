import * as vscode from 'vscode';
import type { ResolvedApproval } from '../../protocol/approvals';
import { toGenieError, type Request } from '../../protocol/client';
import { causeOfError } from '../../protocol/errors';
import { oneLine, plural, revealed } from '../../protocol/text';
import { mayHaveCounted } from '../connection/outcome';
import type { Verdict } from '../webviews/contracts';
import { describeDecision, type Decided } from '../wording/approval';
import { withoutLinks } from '../wording/inert';
import { confirm } from './notify';

const COPY = 'Copy My Words';
const WORDS_WIDTH = 200;
const TEXT_PREFIX = 'text:';

/** One entry for each verdict of this window that may have counted. The controller records only "editor". */
const ownVerdicts: string[] = [];

/** Null if the answer was used. Otherwise another came first, and this is what the user has been told. */
export type Loss = string | null;

/** Every surface sends its verdicts through here, so that each tells the same of what came of them. */
export async function sendVerdict(request: Request, who: string, verdict: Verdict): Promise<Loss> {
  ownVerdicts.push(verdict.id);
  try {
    confirm(describeOwn(who, await request('approvals/resolve', verdict)));
    return null;
  } catch (error) {
    if (!mayHaveCounted(error)) ownVerdicts.splice(ownVerdicts.indexOf(verdict.id), 1);
    const { code, details } = toGenieError(error);
    if (code !== 'already_resolved' && code !== 'stale_prompt') throw error;
    const end =
      code === 'already_resolved' ? endOfRequest(who, verdict.id, details as Decided) : causeOfError(error);
    const unused = verdict.always
      ? 'Your Always Allow was not used, and added no rule.'
      : `Your ${verdict.decision === 'allow' ? 'Allow' : 'Deny'} was not used.`;
    return tellOfLoss(`${unused} ${end}`, verdict.reason);
  }
}

export async function sendChoice(
  request: Request,
  who: string,
  answer: { agent: string; prompt: string; choice: string },
): Promise<Loss> {
  try {
    await request('agents/answer', answer);
    confirm(`Answered ${who}.`);
    return null;
  } catch (error) {
    const { code } = toGenieError(error);
    if (code !== 'already_resolved' && code !== 'stale_prompt') throw error;
    const { choice } = answer;
    const words = choice.startsWith(TEXT_PREFIX) ? choice.slice(TEXT_PREFIX.length) : undefined;
    return tellOfLoss(`Your answer was not used. ${causeOfError(error)}`, words);
  }
}

/** For a panel, whose page must not go on as if its answer had counted. */
export function failIfLost(loss: Loss): void {
  if (loss !== null) throw new Error(loss);
}

/** `The request of engineer was already allowed in another window.` */
export function endOfRequest(who: string, id: string, decided: Decided): string {
  const how = describeDecision(decided, ownVerdicts.includes(id) ? 'in this window' : 'in another window');
  return `The request of ${who} was already ${how.charAt(0).toLowerCase()}${how.slice(1).replace(/\.?$/, '.')}`;
}

/** A notification, since what the user answered in may be gone. It hands back the words that they had typed. */
export function tellOfLoss(news: string, words = ''): string {
  const hasWords = words.trim() !== '';
  const text = hasWords ? `${news} You had typed: "${oneLine(words, WORDS_WIDTH)}"` : news;
  // Without a button, VS Code would cut it to one line.
  void vscode.window
    .showWarningMessage(withoutLinks(text), hasWords ? COPY : 'OK')
    .then((button) => (button === COPY ? vscode.env.clipboard.writeText(words) : undefined));
  return news;
}

function describeOwn(who: string, { decision, added }: ResolvedApproval): string {
  const done = `${decision === 'allow' ? 'Allowed' : 'Denied'} the request of ${who}`;
  if (!added) return `${done}.`;
  const { rules, allowed } = added;
  const others = allowed.length > 0 ? ` That also allowed ${plural(allowed.length, 'waiting request')}.` : '';
  return `${done}, and added ${revealed(oneLine(rules.join(', '), WORDS_WIDTH))}.${others}`;
}
