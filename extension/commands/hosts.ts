import { agrees, confirm } from '../ui/notify';
import { hostItem } from '../wording/host';
import { withoutIcons } from '../wording/inert';
import type { Run } from './command';
import { pickOne } from './pick-one';

/** Lists the machines that share the database, and offers to forget one that is offline. */
export const showHosts: Run = async ({ connection, model, paths }) => {
  const request = connection.from(model.folders[0]?.path ?? paths.home);
  const items = (await request('hosts/list', {})).map((host) => ({
    host,
    ...hostItem(host),
    detail: withoutIcons(`Genie ${host.version} · last seen ${new Date(host.lastSeen).toLocaleString()}`),
  }));
  const options = { title: 'Hosts', placeHolder: 'Select an offline host to forget it' };
  const host = (await pickOne(items, options))?.host;
  if (host?.state !== 'offline') return;
  const detail =
    'Its agents and teams are hidden, and its name is free. They show again if a controller takes that name.';
  if (!(await agrees(`Forget the host ${host.name}?`, detail, 'Forget'))) return;
  await request('hosts/forget', { name: host.name });
  confirm(`Forgot ${host.name}.`);
};
