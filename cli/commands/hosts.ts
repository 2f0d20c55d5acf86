import type { HostView } from '../../protocol/hosts';
import { command, type Family } from '../command';
import type { Span } from '../output';
import { table } from '../table';

const HEADINGS = ['HOST', 'STATE', 'AGENTS', 'REQUESTS', 'VERSION', 'CHECKOUT'];

export const register: Family = (program, session) => {
  command(program, 'hosts', 'list the machines that share the database', 'hosts', 'hosts --forget old-laptop')
    .option('--forget <name>', 'hide an offline host that is gone for good, and free its name')
    .action(async ({ forget }: { forget?: string }) => {
      if (forget === undefined) {
        const hosts = await session.request('hosts/list', {});
        session.out.result(hosts, () => table(HEADINGS, hosts.map(rowOf)));
        return;
      }
      const { name } = await session.requestOnce('hosts/forget', { name: forget });
      session.out.result({ ok: true, name }, () => [
        `Forgot host "${name}". Its rows are kept, and show again if a controller takes that name.`,
      ]);
    });
};

function rowOf({ name, state, self, agents, acceptRemote, version, checkout, lastSeen }: HostView): Span[] {
  return [
    self ? `${name} (this one)` : name,
    state === 'online'
      ? { text: state, color: 'green' }
      : { text: `offline since ${lastSeen}`, color: 'yellow' },
    String(agents),
    acceptRemote ? 'accepted' : 'refused',
    version,
    checkout ?? '-',
  ];
}
