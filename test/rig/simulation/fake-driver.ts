import { isSameDialog, ProcessEnded, stalePrompt } from '../../../controller/agents/driver/dialogs';
import type {
  AgentProcess,
  Answer,
  BoxContent,
  Driver,
  DriverEvent,
  PasteOutcome,
  Prompt,
  Report,
  Route,
  Started,
} from '../../../controller/agents/driver/driver';
import type { HookCall } from '../../../controller/domain/hook-call';
import type { Dialog, DialogAnswer, Observation } from '../../../controller/domain/provider-signals';
import type { Agent } from '../../../controller/entities/agent';
import { isAtRest } from '../../../controller/state/agents/progress';
import type { AgentRegistry, LockedAgent } from '../../../controller/state/agents/registry';
import { GenieError } from '../../../protocol/errors';
import type { FakeAgent, FakeAnswer, FakeEvent } from './fake-agent';
import type { Fuse } from './fuse';

/** A paste takes this long to show, and a dialog to take a key. Anything can happen meanwhile. */
const PASTE_MS = 20;
const KEY_MS = 300;

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** The fake agents, which outlive each controller and its driver. */
export interface FakeMachine {
  agents: Map<string, FakeAgent>;
  create(agent: Agent): FakeAgent;
}

/** One controller's way to the fake agents. They have no terminal. */
export class FakeDriver implements Driver {
  private readonly listeners = new Set<(event: DriverEvent) => void>();
  private handler: ((report: Report) => Promise<Answer>) | undefined;

  constructor(
    private readonly machine: FakeMachine,
    private readonly registry: Pick<AgentRegistry, 'get'>,
    private readonly fuse: Fuse,
  ) {}

  check(): Promise<void> {
    return this.read(() => undefined);
  }

  start(agent: LockedAgent): Promise<Started> {
    return this.act(() => {
      const fake = this.machine.agents.get(agent.id) ?? this.machine.create(agent);
      fake.boot(agent.launch);
      return { ...processOf(fake), session: fake.session };
    });
  }

  resume(agent: LockedAgent): Promise<Started> {
    return this.start(agent);
  }

  prompt(agent: LockedAgent, { text, kind, wasPasted }: Prompt): Promise<Route> {
    return this.read((): Route => {
      const fake = this.fakeOf(agent);
      const closed = (waitsFor: string): Route => ({ isOpen: false, waitsFor, isBrief: false });
      if (fake.dialog) return closed('a dialog to be answered');
      if (!agent.progress.booted || !fake.isAlive) return closed('the agent to start');
      const isInBox = wasPasted && fake.box.pasted === text;
      const isFree = !fake.box.draft && (isInBox || !fake.box.pasted);
      const isResting = isAtRest(agent.progress) && fake.state === 'resting';
      const hasSideChannel = fake.provider === 'claude' && kind !== 'command' && !isInBox;
      if (hasSideChannel && !(kind !== 'peer' && isResting && isFree))
        return { isOpen: true, send: () => this.act(() => void this.living(agent).take(text)) };
      if (!isResting) return closed('the turn to end');
      if (!isFree) return closed('a draft in the input box to be sent or cleared');
      const send = (): Promise<void> => this.act(() => this.living(agent).pressEnter());
      return isInBox ? { isOpen: true, send } : { isOpen: true, paste: () => this.paste(agent, text), send };
    });
  }

  resubmit(agent: LockedAgent, text: string): Promise<boolean> {
    return this.act(() => {
      const fake = this.fakeOf(agent);
      const isInBox = fake.state === 'resting' && fake.box.pasted === text && !fake.box.draft;
      if (isInBox) fake.pressEnter();
      return isInBox;
    });
  }

  findInBox(agent: LockedAgent, text: string): Promise<BoxContent> {
    return this.read(() => {
      const { pasted, draft } = this.fakeOf(agent).box;
      return pasted + draft === text ? 'prompt' : pasted + draft === '' ? 'nothing' : 'other';
    });
  }

  clearBox(agent: LockedAgent, text: string): Promise<boolean> {
    return this.act(() => {
      const { box } = this.fakeOf(agent);
      const isInBox = box.pasted === text && !box.draft;
      if (isInBox) box.pasted = '';
      return isInBox;
    });
  }

  async answer(agent: LockedAgent, dialog: Dialog, answer: DialogAnswer): Promise<boolean> {
    if (answer.type === 'text') return false;
    await sleep(KEY_MS);
    return this.act(() => {
      const fake = this.fakeOf(agent);
      if (!fake.isAlive) throw new ProcessEnded(agent);
      if (!isSameDialog(fake.dialog, dialog)) throw stalePrompt(agent);
      fake.choose(answer.type === 'options' && answer.indexes[0] === 0 ? 'allow' : 'deny');
      return true;
    });
  }

  interrupt(agent: LockedAgent, { keepsPrompt } = { keepsPrompt: false }): Promise<void> {
    return this.act(() => this.living(agent).interrupt(keepsPrompt));
  }

  stop(agent: LockedAgent): Promise<void> {
    return this.act(() => {
      const fake = this.machine.agents.get(agent.id);
      fake?.crash({ exitCode: null, signal: 15 });
      if (fake) fake.state = 'gone';
    });
  }

  observe(agent: Agent): Promise<Observation> {
    return this.read(() => this.fakeOf(agent).observe());
  }

  processes(): Promise<AgentProcess[]> {
    return this.read(() =>
      [...this.machine.agents.values()].filter(({ state }) => state !== 'gone').map(processOf),
    );
  }

  discard({ agentId, launch }: AgentProcess): Promise<void> {
    return this.act(() => {
      const fake = this.machine.agents.get(agentId);
      if (fake?.launch !== launch) return;
      fake.crash();
      fake.state = 'gone';
    });
  }

  subscribe(listener: (event: DriverEvent) => void): void {
    this.listeners.add(listener);
  }

  serve(handler: (report: Report) => Promise<Answer>): void {
    this.handler = handler;
  }

  close(): void {
    this.listeners.clear();
  }

  /** A fake agent's payload is its events. */
  async receive({ agentId, payload, ...hook }: HookCall): Promise<unknown> {
    const agent = this.registry.get(agentId);
    const told = payload as FakeEvent[];
    const events = told.filter((event) => event.type !== 'model-asked');
    const takesContext = events.some(({ type }) => type === 'prompt' || type === 'tool-ended');
    return (
      agent &&
      this.handler?.({
        ...hook,
        agent,
        events,
        action: told.find((event) => event.type === 'model-asked'),
        asksMeanwhile: agent.provider === 'claude',
        reply: (reply): FakeAnswer => reply,
        addContext: takesContext ? (text): FakeAnswer => ({ type: 'context', text }) : undefined,
      })
    );
  }

  emit(event: DriverEvent): void {
    if (!this.fuse.isBlown) for (const listener of this.listeners) listener(event);
  }

  private async paste(agent: Agent, text: string): Promise<PasteOutcome> {
    await this.act(() => {
      const fake = this.living(agent);
      if (fake.box.draft) fake.harms.push("A paste was glued to a person's draft.");
      fake.box.pasted += text;
    });
    await sleep(PASTE_MS);
    return this.read(() => {
      const { box, dialog } = this.fakeOf(agent);
      if (dialog || box.draft) return 'disturbed';
      return box.pasted ? 'in-box' : 'unseen';
    });
  }

  private fakeOf({ id, launch }: Agent): FakeAgent {
    const fake = this.machine.agents.get(id);
    if (fake?.launch === launch && fake.state !== 'gone') return fake;
    throw new GenieError('not_found', 'There is no such process.');
  }

  private living(agent: Agent): FakeAgent {
    const fake = this.fakeOf(agent);
    if (fake.isAlive) return fake;
    throw new GenieError('invalid_state', 'The process has ended.');
  }

  private read<T>(work: () => T): Promise<T> {
    return this.fuse.guard(async () => work(), false);
  }

  private act<T>(work: () => T): Promise<T> {
    return this.fuse.guard(async () => work(), true);
  }
}

function processOf({ id, launch, isAlive, exit }: FakeAgent): AgentProcess {
  return {
    agentId: id,
    launch,
    pane: `%${launch}`,
    pid: launch,
    exit: isAlive ? null : exit,
    isViewed: false,
  };
}
