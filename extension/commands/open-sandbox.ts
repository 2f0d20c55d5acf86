import { offeredIn } from '../../protocol/sandbox';
import type { TeamView } from '../../protocol/teams';
import { TreeNode } from '../views/nodes/node';
import { agrees, confirm, note } from '../ui/notify';
import type { Run } from './command';
import { pickTeam } from './pickers';

const NONE = 'The sandbox has refused nothing that can be opened.';

export const openSandbox: Run = async (genie, target) => {
  const offeredTo = ({ name }: TeamView): string[] => offeredIn(genie.model.run(name)?.refused);
  const among = (team: TeamView): boolean => offeredTo(team).length > 0;
  const team = await pickTeam(genie, target, 'Open Sandbox and Check Again', { among, none: NONE });
  if (!team) return;
  const open = offeredTo(team);
  if (open.length === 0) {
    note(NONE);
    return;
  }
  // The team's panel shows the offer beside its button. A row or the palette has no room for it.
  const isInSight = target !== undefined && !(target instanceof TreeNode);
  const cause = genie.model.run(team.name)?.cause ?? '';
  if (!isInSight && !(await agrees('Open this for the repository?', cause, 'Open and Check Again'))) return;
  await genie.connection.from(team.workspace)('runs/continue', { team: team.name, open });
  confirm(`Opened ${open.join(', ')} for this repository.`);
};
