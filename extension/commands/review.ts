import { keyOf, uriOf, type Reviewed } from '../review/address';
import { showChanges } from '../review/changes';
import { notify, withProgress } from '../ui/notify';
import type { Run } from './command';
import { pickTeamOrAgent } from './pickers';

export const reviewChanges: Run = async (genie, target) => {
  const picked = await pickTeamOrAgent(genie, target, 'Review Changes');
  if (!picked) return;
  const { workspace, address } = picked;
  const changes = genie.connection.from(workspace)('review/changes', address);
  const { subject, name, base, files } = await withProgress('Comparing…', changes);
  if (files.length === 0) {
    notify('info', `${name} has changed no file yet.`);
    return;
  }
  const reviewed: Reviewed = { workspace, subject, name };
  genie.reviewDocuments.renew(keyOf(reviewed));
  await showChanges(
    `Changes of ${name}`,
    files,
    ({ path, basePath }) => [uriOf({ ...reviewed, path: basePath, base }), uriOf({ ...reviewed, path })],
    `Git shows all: git diff ${base.slice(0, 12)}`,
  );
};
