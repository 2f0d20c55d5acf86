import * as vscode from 'vscode';
import { messageOf } from '../../protocol/errors';
import type { Genie } from '../genie';
import { welcomeBack } from '../wording/report';
import { notificationLevel, notify } from './notify';

const LAST_PRESENT = 'lastPresent';
const BEAT_MS = 60_000;

/**
 * Offers the report to someone who comes back. All windows share `memory`, so only the first offers it.
 * The time is noted every minute, since a window that is closed or goes to sleep gives no warning.
 */
export function offerReportAfterAbsence(
  { connection, paths, log }: Genie,
  memory: vscode.Memento,
): vscode.Disposable {
  let wasPresent = false;

  async function offer(since: string): Promise<void> {
    await connection.whenConnected();
    const text = welcomeBack(await connection.from(paths.home)('report/get', { since }));
    if (text) notify('info', text, { title: 'Show Report', command: 'genie.showReport', argument: since });
  }

  function look(): void {
    const { focused, active } = vscode.window.state;
    const isPresent = focused && active;
    const now = Date.now();
    const last = memory.get<number>(LAST_PRESENT, now);
    // A longer gap between two beats means that the machine has slept.
    const hasStayed = wasPresent && now - last < 2 * BEAT_MS;
    if (isPresent || hasStayed) void memory.update(LAST_PRESENT, now);
    wasPresent = isPresent;
    const minutes = vscode.workspace.getConfiguration('genie').get<number>('reportAfterMinutes', 0);
    if (
      !isPresent ||
      hasStayed ||
      minutes <= 0 ||
      now - last < minutes * 60_000 ||
      notificationLevel() === 'off'
    )
      return;
    offer(new Date(last).toISOString()).catch((error: unknown) =>
      log.warn(`The report could not be read: ${messageOf(error)}`),
    );
  }

  const timer = setInterval(look, BEAT_MS);
  look();
  return vscode.Disposable.from(vscode.window.onDidChangeWindowState(look), {
    dispose: () => clearInterval(timer),
  });
}
