import type { GeniePaths } from '../../../protocol/paths';
import type { SettingsReader } from '../../config/settings/reader';
import type { HookCall } from '../../domain/hook-call';
import type { Dialog, DialogAnswer, Observation } from '../../domain/provider-signals';
import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { AgentRegistry, LockedAgent } from '../../state/agents/registry';
import { sandboxAnswer } from '../../state/sandboxes/answer';
import type { AwakeClock } from '../../support/clock';
import type { Log } from '../../support/log';
import type { Environment } from '../../support/programs';
import { stoppedGroups } from '../../system/processes/stopped';
import { sendSignal } from '../../system/processes/table';
import { endProcessTree } from '../../system/processes/tree';
import { outputUnder } from '../../system/processes/written';
import { Tmux } from '../../tmux/tmux';
import { whileAlive } from '../driver/dialogs';
import type {
  AgentProcess,
  Answer,
  BoxContent,
  Driver,
  DriverEvent,
  Launch,
  Prompt,
  Report,
  Route,
  Started,
  Terminal,
} from '../driver/driver';
import { Escape } from './escape';
import { HookProof } from './hook-proof';
import { Keyboard } from './keyboard';
import { Keys } from './keys';
import { openPane, programFor, type OpeningDependencies } from './opening';
import { Screens } from './screens';
import { SetupKeys } from './setup-keys';
import { endSubagents } from './subagents';
import { readTag, tagOf } from './tags';
import { TurnCommands } from './turn-commands';
import { Typist } from './typist';

const DISPLAY_LINES = 12;

export interface PaneDriverDependencies {
  paths: GeniePaths;
  registry: Pick<AgentRegistry, 'get'>;
  files: LaunchFiles;
  settings: SettingsReader;
  clock: AwakeClock;
  log: Log;
}

/** Runs a provider's own terminal program in a tmux pane. It hears hooks, reads the screen, and presses keys. */
export class PaneDriver implements Driver {
  private readonly tmux: Tmux;
  private readonly opening: OpeningDependencies;
  private readonly screens: Screens;
  private readonly escape: Escape;
  private readonly turnCommands: TurnCommands;
  private readonly keyboard: Keyboard;
  private readonly typist: Typist;
  private readonly setupKeys: SetupKeys;
  private readonly hookProof: HookProof;
  private readonly listeners: ((event: DriverEvent) => void)[] = [];
  private handler: ((report: Report) => Promise<Answer>) | undefined;

  readonly terminal: Terminal = {
    read: async (agent, lines) =>
      lines === undefined
        ? (await this.tmux.screen(tagOf(agent))).text
        : this.tmux.history(tagOf(agent), lines),
    sendKeys: (agent, dialog, keys) => this.keyboard.sendKeys(agent, dialog, keys),
    attachCommand: (target) =>
      this.tmux.attachCommand('agent' in target ? { tag: tagOf(target.agent), bare: target.bare } : target),
    focus: (agent) => this.tmux.focus(tagOf(agent)),
    closeAll: () => this.tmux.stopServer(),
  };

  constructor(protected readonly deps: PaneDriverDependencies) {
    const { paths, files, settings, clock, log } = deps;
    const tmux = (this.tmux = new Tmux(paths, log));
    const screens = (this.screens = new Screens({ tmux, files, settings, clock }));
    this.opening = { paths, files, tmux, settings };
    const keys = new Keys(tmux, files);
    this.escape = new Escape({ screens, tmux, keys, clock });
    this.turnCommands = new TurnCommands(files);
    this.keyboard = new Keyboard(screens, tmux, keys, clock);
    this.typist = new Typist({ screens, tmux, keys, files, clock });
    this.hookProof = new HookProof(this.opening, clock, (event) => this.announce(event));
    this.setupKeys = new SetupKeys({ paths, files, keys }, clock);
  }

  async check(agent: Pick<Agent, 'provider' | 'workspace'>, env: Environment): Promise<void> {
    await programFor(this.opening, agent, env);
  }

  start(agent: LockedAgent, launch: Launch): Promise<Started> {
    return openPane(this.opening, agent, launch, { resumes: false });
  }

  resume(agent: LockedAgent, launch: Launch): Promise<Started> {
    return openPane(this.opening, agent, launch, { resumes: true });
  }

  async prompt(agent: LockedAgent, prompt: Prompt): Promise<Route> {
    if (agent.progress.turn !== 'running') await this.escape.removeFiller(agent);
    return this.typist.route(agent, prompt);
  }

  resubmit(agent: LockedAgent, text: string): Promise<boolean> {
    return this.typist.resubmit(agent, text);
  }

  hasRefused(agent: LockedAgent, text: string): boolean {
    return this.typist.hasRefused(agent, text);
  }

  findInBox(agent: LockedAgent, text: string): Promise<BoxContent> {
    return this.typist.findInBox(agent, text);
  }

  clearBox(agent: LockedAgent, text: string): Promise<boolean> {
    return this.typist.clearBox(agent, text);
  }

  answer(agent: LockedAgent, dialog: Dialog, answer: DialogAnswer): Promise<boolean> {
    return whileAlive(this, agent, this.keyboard.answer(agent, dialog, answer));
  }

  interrupt(agent: LockedAgent, { keepsPrompt } = { keepsPrompt: false }): Promise<void> {
    return this.escape.press(agent, keepsPrompt);
  }

  afterInterrupt(agent: LockedAgent): Promise<void> {
    return this.escape.removeFiller(agent);
  }

  endSubagents(agent: LockedAgent): Promise<boolean> {
    return endSubagents({ screens: this.screens, tmux: this.tmux, files: this.deps.files }, agent);
  }

  async stop(agent: LockedAgent, { pid, graceMs }: { pid: number | null; graceMs: number }): Promise<void> {
    // Every process that descends from the agent has the marker in its environment.
    await endProcessTree({ pid, marker: `GENIE_SESSION=${agent.id}` }, { graceMs });
    await this.tmux.close(tagOf(agent));
  }

  async observe(agent: Agent): Promise<Observation> {
    const look = await this.screens.look(agent);
    const { state, background, dialog, conversationReplaced, mode, inputBox, isPaused } = look.seen;
    // Only a turn starts subagents, so the logs of an agent that is known to be done are not read again.
    const mayHaveSubagents =
      state !== 'busy' && (agent.progress.turn === 'running' || agent.progress.background);
    const hasSilentSubagents =
      mayHaveSubagents && ((await providerOf(agent.provider).hasSilentSubagents?.(agent)) ?? false);
    const isHeldBack = this.hookProof.holdsBack(agent, state);
    return {
      state: isHeldBack ? 'booting' : state,
      background: background || hasSilentSubagents,
      hasSilentSubagents,
      listsSubagents: look.seen.listsSubagents,
      isPaused,
      dialog,
      conversationReplaced,
      mode,
      isPlanning: look.seen.isPlanning,
      mayHaveDraft: inputBox !== 'empty',
      needsSetUp: this.setupKeys.areDue(agent, look),
      // An input box that only waits for a hook is no unknown screen, however long the start-up has taken.
      display: isHeldBack ? '' : look.screen.text.trim().split('\n').slice(-DISPLAY_LINES).join('\n').trim(),
    };
  }

  async setUp(agent: LockedAgent): Promise<void> {
    await this.setupKeys.advance(agent, await this.screens.look(agent));
  }

  unpause({ pid }: Agent): void {
    if (pid !== null) sendSignal(-pid, 'SIGCONT');
  }

  /** tmux does this for a pane's own process, but not for the program behind a wrapper, as Codex is. */
  async continueStopped(agents: Agent[]): Promise<void> {
    for (const leader of await stoppedGroups(agents.flatMap(({ pid }) => pid ?? [])))
      sendSignal(-leader, 'SIGCONT');
  }

  async outputMark(agent: Agent): Promise<string> {
    const screen = await this.tmux.screen(tagOf(agent));
    // Codex shows nothing of a running command's output.
    const written = agent.pid === null ? 0 : await outputUnder(agent.pid);
    return `${written} ${providerOf(agent.provider).commandOutput(screen)}`;
  }

  async processes(): Promise<AgentProcess[]> {
    return (await this.tmux.panes()).map(({ tag, id, pid, dead, exitCode, signal, viewers }) => ({
      ...readTag(tag),
      pane: id,
      pid,
      exit: dead ? { exitCode, signal } : null,
      isViewed: viewers > 0,
    }));
  }

  discard({ agentId: id, launch }: AgentProcess): Promise<void> {
    return this.tmux.close(tagOf({ id, launch }));
  }

  subscribe(listener: (event: DriverEvent) => void): void {
    this.listeners.push(listener);
    this.tmux.subscribe((event) =>
      listener(
        event.type === 'output'
          ? { type: 'stirred', agentId: readTag(event.tag).agentId }
          : { type: 'processes' },
      ),
    );
  }

  protected announce(event: DriverEvent): void {
    for (const listener of this.listeners) listener(event);
  }

  serve(handler: (report: Report) => Promise<Answer>): void {
    this.handler = handler;
  }

  async receive({ agentId, launch, payload, replayed, signal, release, hold }: HookCall): Promise<unknown> {
    const agent = this.deps.registry.get(agentId);
    if (!agent) return undefined;
    const provider = providerOf(agent.provider);
    const events = provider.readHook(payload);
    const action = provider.readAction?.(payload);
    if (action?.type === 'prompted') this.escape.noteNewTurn(agent);
    this.turnCommands.note(agent, action);
    if (
      agent.progress.interrupted &&
      events.some((event) => event.type === 'turn-ended' && event.interrupted)
    )
      await this.turnCommands
        .end(agent)
        .catch((error: unknown) => this.deps.log.error(`Could not end the commands of ${agent.name}`, error));
    return this.handler?.({
      agent,
      launch,
      replayed,
      signal,
      release,
      hold,
      events,
      asksMeanwhile: provider.showsDialogDuringHook ?? false,
      waitsOnDoubt: provider.waitsOnDoubt,
      action,
      reply: (reply) => provider.hookOutput?.(reply, payload),
      bySandbox: () => sandboxAnswer(this.deps.paths, agent, payload),
      addContext: provider.contextCarrier?.(payload) ?? undefined,
      gate: provider.budgetGateOf?.(payload) ?? undefined,
      nativeSend: provider.teamChannel?.readSend(payload) ?? undefined,
    });
  }

  close(): void {
    this.tmux.disconnect();
  }
}
