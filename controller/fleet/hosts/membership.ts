import { GenieError } from '../../../protocol/errors';
import type { HostView } from '../../../protocol/hosts';
import { checkPerson } from '../../agents/approvals/rights';
import type { HandlersOf } from '../../system/rpc/handlers';
import { outlookOf, type FleetContext } from './context';
import { failMailOf, reportFailures } from './mail-failures';
import { IS_ONLINE } from './roster';

export function membershipHandlers(fleet: FleetContext): HandlersOf<'hosts'> {
  const { db, host, directory, link, roster, handlers } = fleet;
  return {
    async 'hosts/list'(params, call) {
      const { sites } = await outlookOf(fleet, call.caller);
      const counts = await db.query<{ host: string; agents: number }[]>(
        "SELECT host, count(*)::integer AS agents FROM agents WHERE status = 'running' GROUP BY host",
      );
      const others = roster.others().map(({ name, acceptsRemote, version, seenAt }): HostView => ({
        name,
        state: roster.presenceOf(name),
        self: false,
        acceptRemote: acceptsRemote,
        version,
        lastSeen: seenAt.toISOString(),
        agents: counts.find((count) => count.host === name)?.agents ?? 0,
        checkout: sites.find((site) => site.host === name)?.workspace ?? null,
      }));
      return [...(await handlers['hosts/list'](params, call)), ...others];
    },

    async 'hosts/forget'(params, call) {
      checkPerson(directory.agentOf(call.caller), 'forget a host');
      const { name } = await roster.get(params.name);
      if (name === host) return handlers['hosts/forget'](params, call);
      await db.transaction(async (manager) => {
        const [, removed] = await manager.query<[unknown, number]>(
          `DELETE FROM hosts WHERE name = $1 AND NOT ${IS_ONLINE}`,
          [name],
        );
        if (removed === 0) {
          const remedy = "Run 'genie controller stop' there first.";
          throw new GenieError('invalid_state', `The host "${name}" is online. ${remedy}`);
        }
        await failMailOf(manager, name, host);
      });
      link.tell({ type: 'changed' });
      await roster.refresh();
      await reportFailures(fleet);
      return { name };
    },
  };
}
