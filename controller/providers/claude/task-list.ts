import { rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { systemCodeOf } from '../../../protocol/errors';
import { readJson, replaceJsonIfChanged } from '../../support/files';
import { namesIn } from '../../support/folders';
import { asCount, asFields, asText } from '../../domain/log-format';
import type { SharedTask } from '../team-channel';

/** Claude Code lists no other files. */
const TASK_FILE = /^\d+\.json$/;

/** Writes `tasks` among the members' own. They share one series of numbers, so genie's are known by their metadata. */
export function writeTasks(folder: string, tasks: SharedTask[]): void {
  const fileOf = (number: number): string => path.join(folder, `${number}.json`);
  const taken = namesIn(folder).flatMap((name) => (TASK_FILE.test(name) ? [parseInt(name)] : []));
  const numbers = new Map<string, number>();
  for (const number of taken) {
    const id = asText(asFields(asFields(readJson(fileOf(number))).metadata).genieTask);
    if (tasks.some((task) => task.id === id)) numbers.set(id, number);
    else if (id !== '') rmSync(fileOf(number), { force: true });
  }

  // Claude Code notes there how far it had counted before it deleted tasks.
  let highest = Math.max(asCount(readJson(path.join(folder, '.highwatermark'))), ...taken);
  for (const { id } of tasks) {
    while (!numbers.has(id)) if (reserve(fileOf(++highest), id)) numbers.set(id, highest);
  }

  const numbered = (ids: string[]): string[] => ids.flatMap((id) => numbers.get(id)?.toString() ?? []);
  for (const { id, subject, description, status, owner, blockedBy } of tasks) {
    const number = numbers.get(id) ?? 0;
    replaceJsonIfChanged(fileOf(number), {
      id: String(number),
      subject,
      description,
      status,
      ...(owner !== undefined && { owner }),
      blocks: numbered(tasks.flatMap((other) => (other.blockedBy.includes(id) ? [other.id] : []))),
      blockedBy: numbered(blockedBy),
      metadata: { genieTask: id },
    });
  }
}

/** False when a member has just taken the number. */
function reserve(file: string, genieTask: string): boolean {
  try {
    writeFileSync(file, JSON.stringify({ metadata: { genieTask } }), { flag: 'wx', mode: 0o600 });
    return true;
  } catch (error) {
    if (systemCodeOf(error) === 'EEXIST') return false;
    throw error;
  }
}
