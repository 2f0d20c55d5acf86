import type { SessionEvent, WatchState } from '../../../protocol/sessions';
import type { AgentRegistry } from '../../state/agents/registry';
import { viewOf } from '../../state/agents/view';
import type { Agent } from '../../entities/agent';
import type { Call } from '../../system/rpc/handlers';
import type { EventBus } from '../../support/event-bus';
import { KeyedQueue } from '../../support/serial';
import { LOG_START, type LogPosition } from '../../domain/log-reader';
import { statusOf, type Turns } from './turns';

export interface WatchRequest {
  isSibling: (agent: Agent) => boolean;
  states: WatchState[];
  snapshot: boolean;
}

/** Sends the caller a `session` event for each change of a sibling's state, in order per sibling. */
export function watchSessions(
  { registry, turns, bus }: { registry: AgentRegistry; turns: Turns; bus: EventBus },
  { isSibling, states, snapshot }: WatchRequest,
  call: Call,
): void {
  const lastKeys = new Map<string, string>();
  const positions = new Map<string, LogPosition>();
  const sending = new KeyedQueue();

  function announce(agent: Agent, isSnapshot: boolean): void {
    const { link, name: title, prompt, transcript, stalled } = viewOf(agent);
    const status = stalled ? 'stalled' : statusOf(agent);
    const key = `${status} ${prompt?.id ?? ''}`;
    if (lastKeys.get(agent.id) === key) return;
    lastKeys.set(agent.id, key);
    if (isSnapshot ? !snapshot : !states.includes(status)) return;
    const event: SessionEvent = {
      link,
      status,
      title,
      ...(isSnapshot ? { snapshot: true } : {}),
      ...(prompt ? { prompt } : {}),
      ...(stalled ? { evidence: stalled } : {}),
    };
    const from = positions.get(agent.id) ?? LOG_START;
    const end =
      status === 'done' &&
      transcript &&
      (isSnapshot ? turns.positionOf(agent) : turns.endOfTurn(agent, from));
    const position = end ? end.catch(() => from) : undefined;
    void sending.run(agent.id, async () => {
      const reached = await position;
      if (reached) positions.set(agent.id, reached);
      const session = reached && transcript ? { ...event, transcript, cursor_end: reached.lines } : event;
      call.notify({ type: 'session', workspace: agent.workspace, session });
    });
  }

  for (const agent of registry.all().filter((each) => isListed(each) && isSibling(each)))
    announce(agent, true);
  bus.subscribe((event) => {
    const agent = event.type === 'agent' ? registry.get(event.agent.id) : undefined;
    // A resume passes through `starting`, after which the old `done` would read as a new one.
    const isWaking =
      agent?.progress.booted === false && agent.progress.turn === 'ended' && !agent.progress.dialog;
    if (agent && isListed(agent) && isSibling(agent) && !isWaking) announce(agent, false);
  }, call.signal);
}

export function isListed({ status }: Pick<Agent, 'status'>): boolean {
  return status === 'running' || status === 'suspended';
}
