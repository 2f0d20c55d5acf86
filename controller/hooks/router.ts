import type { AgentRegistry } from '../agents/registry';
import type { Tracker } from '../agents/tracker';
import type { Broker } from '../approvals/broker';
import type { Gatekeeper } from '../approvals/gatekeeper';
import type { Asides } from '../chat/asides';
import type { Courier } from '../messages/courier';
import type { Receipts } from '../messages/receipts';
import type { Diversion } from '../native-teams/diversion';
import { providers } from '../providers/providers';
import type { Turns } from '../sessions/turns';
import type { HookHandler } from './hook-call';

export interface RouterDependencies {
  registry: AgentRegistry;
  tracker: Tracker;
  gatekeeper: Gatekeeper;
  broker: Broker;
  courier: Courier;
  receipts: Receipts;
  turns: Turns;
  diversion: Diversion;
  asides: Asides;
  /** Sees every hook that no rule stopped, and may answer it. */
  onSpending: HookHandler;
}

/** Takes each hook of a running agent to the subjects that it concerns, and returns their answer. */
export function hookRouter(deps: RouterDependencies): HookHandler {
  const { registry, tracker, gatekeeper, broker, courier, receipts, turns, diversion, asides, onSpending } =
    deps;
  return async (hook) => {
    const agent = registry.get(hook.agentId);
    if (!agent) return undefined;
    const provider = providers[agent.provider];
    const signals = provider.readHook(hook.payload);

    // Deny rules come first: they hold whatever state the agent or the database is in.
    const starting = signals.find((signal) => signal.type === 'tool-starting');
    const objection = starting && gatekeeper.objection(agent, starting.call);
    if (objection) return provider.hookOutput(objection);

    // A message was sent, whatever has become of its sender's process since.
    const diverted = await diversion.onHook(agent, hook);

    const isCurrent = (): boolean => agent.status === 'running' && agent.launch === hook.launch;
    // Checked before the lock too: a stop holds it while the provider runs its last hooks.
    if (!isCurrent()) return diverted ?? onSpending(hook);
    // Only chat can answer a prompt. Should this controller die first, the screen and the transcript tell the same.
    const hasNoAnswer = signals.some(({ type }) => type === 'prompt') && !asides.areDue(agent);
    if (!starting) {
      await registry.exclusive(agent, async () => {
        if (hasNoAnswer) await hook.release();
        if (!isCurrent()) return;
        for (const signal of signals) {
          if (signal.type === 'turn-ended') turns.noteReply(agent, signal.reply);
          await broker.onSignal(agent, signal);
        }
        await tracker.applySignals(agent, signals, hook.replayed);
        for (const signal of signals) await receipts.onSignal(agent, signal);
      });
      // A receipt makes way for the next message.
      void courier.deliverTo(agent.id);
    }

    const permission = signals.find((signal) => signal.type === 'permission');
    if (!permission) {
      const answer = diverted ?? (await onSpending(hook));
      // A starting tool must not wait for the agent's lock.
      return answer ?? (starting || hasNoAnswer ? undefined : asides.onHook(agent, hook));
    }
    const reply = await broker.onPermission(agent, permission.call, hook);
    return reply && provider.hookOutput(reply);
  };
}
