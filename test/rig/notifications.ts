import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { Sandbox } from './sandbox';
import { waitFor } from './wait';

/** Has `notify.command` keep what it is told. */
export function recordNotifications(box: Sandbox, settings: object = {}) {
  const file = path.join(box.root, 'notifications.jsonl');
  box.writeSettings({ ...settings, notify: { command: `cat >> '${file}'` } });
  const all = (): any[] =>
    (existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []).map((line) =>
      JSON.parse(line),
    );
  const waitForOne = (test: (notification: any) => unknown) =>
    waitFor(`a notification like ${test}`, () => all().find(test), {
      explain: () =>
        `${all()
          .map(({ event, text }) => `${event}: ${text}`)
          .join('\n')}\n${box.controllerLog().slice(-2000)}`,
    });
  let marks = 0;
  return {
    all,
    waitFor: waitForOne,
    /** Notifications are sent in order, so once a new one has come, so have all that were due. */
    async flush(): Promise<void> {
      const { id } = await box.json([
        'approval',
        'request',
        '--tool',
        'Mark',
        '--input',
        `${++marks}`,
        '--agent',
        'mark',
      ]);
      await waitForOne(({ approvalId }) => approvalId === id);
      await box.json(['approval', 'resolve', id, '--decision', 'deny']);
    },
  };
}
