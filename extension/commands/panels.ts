import * as vscode from 'vscode';
import { toGenieError } from '../../protocol/client';
import type { SearchHit } from '../../protocol/search';
import { DEFAULT_SINCE } from '../../protocol/report';
import type { Genie } from '../genie';
import type { Sought, Subject } from '../webviews/contracts';
import { withoutIcons } from '../wording/inert';
import { openTerminal, showLastScreen } from './agents';
import type { Run } from './command';
import { groupTargetOf } from './group-target';
import { pickAgent, pickTeam } from './pickers';

const TYPING_PAUSE_MS = 150;
const MAX_HITS = 50;

/** Its transcript. A shell has none, so for a shell it is its terminal or last screen. */
export const openTranscript: Run = async (genie, target) => {
  // A panel may name an agent that has been killed, and whose transcript remains.
  const named = isSubject(target) ? target : undefined;
  if (named && !genie.model.agent(named.id)) return void genie.panels.showTranscript(named);
  const agent = await pickAgent(genie, named?.id ?? target, { title: 'Open Transcript' });
  if (!agent) return;
  if (agent.provider !== 'shell') genie.panels.showTranscript(agent);
  else if (agent.status === 'running' && !agent.remote && vscode.workspace.isTrusted)
    await openTerminal(genie, agent.id);
  else await showLastScreen(genie, agent.id);
};

export const showApprovals: Run = ({ panels }) => {
  panels.showApprovals().select();
  return Promise.resolve();
};

/** The offer after an absence gives the time at which that began. */
export const showReport: Run = ({ panels }, since) =>
  panels.showReport().showSince(typeof since === 'string' ? since : DEFAULT_SINCE);

export const openTeam: Run = async (genie, target) => {
  const clicked = groupTargetOf(target);
  const team = await pickTeam(genie, clicked?.teamId ?? target, 'Open Team');
  const panel = team && genie.panels.showTeam(team);
  if (clicked) panel?.select(clicked.group);
};

interface HitItem extends vscode.QuickPickItem {
  found?: { agent: Subject; words: string; hit: Sought['hit'] };
}

export const searchTranscripts: Run = (genie) => {
  const picker = vscode.window.createQuickPick<HitItem>();
  picker.title = 'Search Transcripts';
  picker.placeholder = 'Words that an agent read or wrote, or their beginnings';
  // A panel that has just opened takes the focus late.
  picker.ignoreFocusOut = true;
  let timer: NodeJS.Timeout | undefined;
  const search = async (query: string): Promise<void> => {
    const items = query.trim() === '' ? [] : await itemsFor(genie, query);
    if (query !== picker.value) return;
    picker.items = items;
    picker.busy = false;
  };
  picker.onDidChangeValue((query) => {
    clearTimeout(timer);
    picker.busy = true;
    timer = setTimeout(() => void search(query), TYPING_PAUSE_MS);
  });
  picker.onDidAccept(() => {
    const found = picker.selectedItems[0]?.found;
    if (!found) return;
    picker.hide();
    genie.panels.showTranscript(found.agent).find(found.words, found.hit);
  });
  picker.onDidHide(() => {
    clearTimeout(timer);
    picker.dispose();
  });
  picker.show();
  return Promise.resolve();
};

async function itemsFor({ connection, model }: Genie, query: string): Promise<HitItem[]> {
  const remark = (text: string): HitItem[] => [{ label: `$(info) ${withoutIcons(text)}`, alwaysShow: true }];
  try {
    const items: HitItem[] = [];
    for (const workspace of model.workspaces) {
      const { hits } = await connection.from(workspace)('search/find', { query, limit: MAX_HITS });
      items.push(...hits.map((hit) => itemOf(hit, workspace)));
    }
    return items.length > 0 ? items : remark('No transcript has these words.');
  } catch (error) {
    const { code, message } = toGenieError(error);
    return remark(
      code === 'usage' ? 'Common words and punctuation are not indexed. Add another word.' : message,
    );
  }
}

function itemOf(
  { agent, agentId, team, timestamp, passage, snippet, matches }: SearchHit,
  workspace: string,
): HitItem {
  const time =
    timestamp && new Date(timestamp).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  return {
    label: team ? `${team}/${agent}` : agent,
    description: time ?? '',
    detail: withoutIcons(snippet),
    alwaysShow: true,
    found: {
      agent: { id: agentId, workspace },
      words: matches[0] ? snippet.slice(...matches[0]) : (/[\p{L}\p{N}]+/u.exec(snippet)?.[0] ?? ''),
      hit: { passage, timestamp },
    },
  };
}

function isSubject(target: unknown): target is Subject {
  return typeof target === 'object' && target !== null && 'id' in target && 'workspace' in target;
}
