// Finds the conversations that began outside genie.
import { stat } from 'node:fs/promises';
import { AGENT_PROVIDERS } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import { openEnvelope } from '../../../protocol/messages';
import type { OutsideConversation } from '../../../protocol/methods/forks';
import { canonical } from '../../../protocol/paths';
import { oneLine } from '../../../protocol/text';
import type { LogFormat } from '../../domain/log-format';
import type { Provider } from '../../providers/provider';
import { providerOf } from '../../providers/providers';
import type { StoredConversations, StoredLog } from '../../providers/stored-conversations';
import { isFolder, isWithin } from '../../support/files';
import type { Environment } from '../../support/programs';
import { commonFolderOf, linkedWorktrees } from '../../system/git/checkouts';
import { workspaceOf } from '../../system/git/workspace';
import { firstPromptOf, folderOfLog } from './outside-logs';

const PROMPT_LENGTH = 200;
const AT_ONCE = 16;

export interface OutsideLog extends StoredLog {
  provider: Provider;
  stored: StoredConversations;
  format: LogFormat;
}

/** All that the providers keep for this user. */
export function storedLogs(env: Environment): OutsideLog[] {
  return AGENT_PROVIDERS.flatMap((name) => {
    const provider = providerOf(name);
    const { stored, logFormat: format } = provider;
    return stored && format ? stored.logs(env).map((log) => ({ ...log, provider, stored, format })) : [];
  });
}

/** Those of the logs that can be adopted in this workspace once they are closed, the latest first. */
export async function conversationsIn(
  workspace: string,
  logs: OutsideLog[],
  env: Environment,
): Promise<OutsideConversation[]> {
  const checkouts = [workspace, ...linkedWorktrees(commonFolderOf(workspace))];
  const folders = new Map<string, Promise<string | null>>();
  const ownFolder = async (named: string): Promise<string | null> => {
    const cwd = canonical(named);
    const mayBeOwn = isFolder(cwd) && checkouts.some((top) => isWithin(top, cwd));
    return mayBeOwn && (await workspaceOf(cwd)) === workspace ? cwd : null;
  };
  const keepers = [...new Set(logs.map(({ stored }) => stored))];
  const holds = new Map(await Promise.all(keepers.map(async (one) => [one, await one.holds(env)] as const)));

  const describe = async (log: OutsideLog): Promise<OutsideConversation[]> => {
    const { file, session, stored } = log;
    const named = await folderOfLog(file, stored.subagentMark);
    if (named === null) return [];
    if (!folders.has(named)) folders.set(named, ownFolder(named));
    const cwd = await folders.get(named);
    const first = cwd ? await firstPromptOf(file, log.format) : undefined;
    // Mail opens the conversations of another GENIE_HOME's agents.
    if (!cwd || !first || openEnvelope(first.text).from !== null) return [];
    const updatedAt = (await stat(file)).mtime.toISOString();
    return [
      {
        session,
        provider: log.provider.name,
        prompt: oneLine(first.text, PROMPT_LENGTH),
        cwd,
        startedAt: first.timestamp || updatedAt,
        updatedAt,
        isOpen: holds.get(stored)?.(session, cwd) === 'open',
      },
    ];
  };
  const found: OutsideConversation[] = [];
  for (let at = 0; at < logs.length; at += AT_ONCE) {
    // A log may be deleted while it is read.
    const batch = logs.slice(at, at + AT_ONCE).map((log) => describe(log).catch(() => []));
    found.push(...(await Promise.all(batch)).flat());
  }
  found.sort((one, other) => one.updatedAt.localeCompare(other.updatedAt));
  return [...new Map(found.map((one) => [one.session, one])).values()].reverse();
}

/** The log of the session with this id, or with the only id that starts so. */
export function logOfSession(logs: OutsideLog[], given: string): OutsideLog {
  const matches = logs.filter(({ session }) => session.startsWith(given.toLowerCase()));
  const candidates = [...new Set(matches.map(({ session }) => session))];
  const [shown, log] = [oneLine(given, 60), matches.at(-1)];
  if (!log) {
    throw new GenieError(
      'not_found',
      `No conversation has the id "${shown}". 'genie adopt' lists those of this repository.`,
    );
  }
  if (candidates.length === 1) return log;
  throw new GenieError(
    'ambiguous',
    `The ids of ${candidates.length} conversations start with "${shown}". Give the whole id.`,
    { candidates: candidates.slice(0, 20) },
  );
}

/** The folder in which it goes on. Throws unless it is a person's conversation in this workspace. */
export async function folderToAdoptIn(workspace: string, log: OutsideLog): Promise<string> {
  const { session, file, stored, format } = log;
  const named = await folderOfLog(file, stored.subagentMark);
  if (named === null || !(await firstPromptOf(file, format))) {
    throw new GenieError(
      'invalid_state',
      `The conversation ${session} is a subagent's, or has no turn that can be read in ${file}. 'genie adopt' lists those that can be taken over.`,
    );
  }
  const cwd = canonical(named);
  if (!isFolder(cwd)) {
    throw new GenieError(
      'invalid_folder',
      `The conversation ${session} began in ${oneLine(cwd, 300)}, which no longer exists. Put that folder back, then try again.`,
    );
  }
  if ((await workspaceOf(cwd)) === workspace) return cwd;
  throw new GenieError(
    'invalid_folder',
    `The conversation ${session} began in ${oneLine(cwd, 300)}, which is no part of ${workspace}. Adopt it from there.`,
  );
}
