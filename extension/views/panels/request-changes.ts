import path from 'node:path';
import type * as vscode from 'vscode';
import type { ShownApproval } from '../../../protocol/approvals';
import { GenieError } from '../../../protocol/errors';
import type { ChangesContract } from '../../webviews/contracts';
import type { Handlers, PanelDependencies } from './panel';

/** For each panel that shows a pending request: what it would change in the files. */
export function changeHandlers(
  { connection, reports }: PanelDependencies,
  tab: vscode.WebviewPanel,
): Handlers<ChangesContract> {
  const read = async (id: string, known?: string): Promise<ShownApproval['changes']> => {
    // The report also shows requests of repositories that are not open here.
    return (await connection.from(connection.options.paths.home)('approvals/show', { id, known })).changes;
  };
  return {
    changesOf: async ({ id, known }) => (tab.visible ? read(id, known) : null),
    openDiff: async ({ id, file }) => {
      const change = (await read(id))?.files.find((one) => one.path === file);
      if (typeof change?.before !== 'string' || change.after === null)
        throw new GenieError('not_found', 'That request no longer waits, or its file has changed.');
      const title = `${path.basename(file)} (now ↔ if allowed)`;
      await reports.compare(title, path.posix.join(id.slice(0, 8), file), change.before, change.after);
    },
  };
}
