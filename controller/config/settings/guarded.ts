import { createHash } from 'node:crypto';
import type { TrustView } from '../../../protocol/methods/workspace';
import { keyOf, settingsOf, type Entry } from './layer';

/** Something in a repository's files that runs a command or widens permissions. */
export type GuardedValue = TrustView['values'][number];

/** The workspace's entries that need trust, in an order that does not depend on the file's. */
export function guardedEntries(workspace: Entry[], user: Entry[]): Entry[] {
  const allowsOnTimeout = [...user, ...workspace].some(
    (entry) => keyOf(entry) === 'permissions.defaultAction' && entry.value === 'allow',
  );
  const needsTrust = (entry: Entry): boolean => {
    switch (keyOf(entry)) {
      case 'teams.setup':
        return entry.value !== false;
      case 'agents.defaults.permissionMode':
        return entry.value !== 'plan';
      case 'sandbox.enabled':
        return entry.value === false;
      case 'sandbox.domains':
      case 'sandbox.read':
      case 'sandbox.write':
      case 'sandbox.sockets':
      case 'permissions.allow':
      case 'permissions.approvers':
      case 'pullRequests.bots':
        return !Array.isArray(entry.value) || entry.value.length > 0;
      case 'permissions.defaultAction':
        return entry.value === 'allow';
      case 'permissions.timeout':
        return allowsOnTimeout;
      case 'pullRequests.maxRounds':
        return Number(entry.value) > settingsOf(user).pullRequests.maxRounds;
      case 'pullRequests.follow':
      case 'budgets.agent.tokens':
      case 'budgets.agent.usd':
      case 'budgets.team.tokens':
      case 'budgets.team.usd':
        return user.some((own) => keyOf(own) === keyOf(entry) && Number(own.value) < Number(entry.value));
      default:
        return false;
    }
  };
  return workspace.filter(needsTrust).sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
}

export function shownAs(file: string, entry: Entry): GuardedValue {
  const { value } = entry;
  return { file, key: keyOf(entry), value: typeof value === 'string' ? value : JSON.stringify(value) };
}

/** `where` is the repository, when that is not the current one. */
export function ignoredWithoutTrust(
  file: string,
  key: string,
  state: TrustView['state'],
  where?: string,
): string {
  const why =
    state === 'changed' ? 'the file changed after you trusted it' : 'this repository is not trusted';
  return `${file}: "${key}" is ignored, because ${why}. Review the file, then run 'genie trust'${where ? ` in ${where}` : ''}.`;
}

export function digestOf(values: GuardedValue[]): string {
  const text = JSON.stringify(values.map(({ file, key, value }) => [file, key, value]));
  return createHash('sha256').update(text).digest('hex');
}
