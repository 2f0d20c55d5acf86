import { Broker, type BrokerDependencies } from './broker';
import type { AgentRules } from './agent-rules';
import { Desk } from './desk';
import { Gatekeeper } from './gatekeeper';
import { ApprovalQueue } from './queue';
import type { Store } from '../store/store';

export interface Approvals {
  queue: ApprovalQueue;
  gatekeeper: Gatekeeper;
  broker: Broker;
  desk: Desk;
}

export async function openApprovals(
  deps: Omit<BrokerDependencies, 'queue' | 'gatekeeper'> & { store: Store; host: string; rules: AgentRules },
): Promise<Approvals> {
  const queue = new ApprovalQueue(deps.store, deps.bus, deps.host);
  await queue.load();
  const gatekeeper = new Gatekeeper(queue, deps.rules);
  const broker = new Broker({ ...deps, queue, gatekeeper });
  return { queue, gatekeeper, broker, desk: new Desk({ ...deps, queue, gatekeeper, broker }) };
}
