import { withProgress } from '../ui/notify';
import { usageReport } from '../wording/usage';
import type { Run } from './command';
import { pickFolder } from './pick-folder';
import { pickOne } from './pick-one';

const TITLE = 'Show Usage';
const PERIODS = [
  { label: 'All time', since: undefined },
  { label: 'The last 24 hours', since: '24h' },
  { label: 'The last 7 days', since: '7d' },
  { label: 'The last 30 days', since: '30d' },
];

export const showUsage: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  const period = folder && (await pickOne(PERIODS, { title: TITLE, placeHolder: 'Select a period' }));
  if (!folder || !period) return;
  const report = genie.connection.from(folder.path)('usage/report', { since: period.since });
  const { rows, warnings } = await withProgress('Counting…', report);
  await genie.reports.show(
    'Genie Usage',
    usageReport(`${period.label}, in ${folder.workspace}`, rows, warnings),
  );
};
