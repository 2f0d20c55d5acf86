// Words the reasons why a changed database.url or host.name does not apply yet.
import { databaseLabel } from '../../../protocol/controller-info';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { Hold } from '../../../protocol/methods/controller';
import { plural } from '../../../protocol/text';
import type { DatabaseTarget } from '../../config/database-target';

export function asRefusal(error: unknown): GenieError {
  return error instanceof GenieError ? error : new GenieError('controller_failed', messageOf(error));
}

export function refused(
  current: DatabaseTarget,
  wanted: DatabaseTarget,
  { code, message }: GenieError,
): Hold {
  return {
    code,
    detail: `${notApplied(current, wanted)} ${message}`,
    remedy: 'Correct the setting, or save the file again to try once more.',
  };
}

/** `work` maps a noun, such as "agent", to how many of them the change would leave behind. */
export function wouldOrphan(
  current: DatabaseTarget,
  wanted: DatabaseTarget,
  work: Record<string, number>,
): Hold {
  const left = Object.entries(work)
    .filter(([, count]) => count > 0)
    .map(([noun, count]) => plural(count, noun));
  return {
    detail: `${notApplied(current, wanted)} It would leave behind ${left.join(', ')}.`,
    remedy: `Run 'genie db move ${wanted.url ? '<url>' : 'embedded'}' to take everything along, or put the setting back. It applies by itself once none of these is left; 'genie controller restart' applies it now, without them.`,
  };
}

export function councilSits(current: DatabaseTarget, wanted: DatabaseTarget): Hold {
  return {
    detail: `${notApplied(current, wanted)} A council is sitting, which the change would end.`,
    remedy: 'It applies by itself afterwards.',
  };
}

function notApplied(current: DatabaseTarget, wanted: DatabaseTarget): string {
  const database = current.url ? databaseLabel(current.url) : 'the embedded database';
  if (current.url === wanted.url)
    return `The change of host.name is held back, and this host is still ${current.host}.`;
  const keys = current.host === wanted.host ? 'database.url' : 'database.url and host.name';
  return `The change of ${keys} is held back, and genie still uses ${database}.`;
}
