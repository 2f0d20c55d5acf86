import assert from 'node:assert/strict';
import type { AgentView } from '../../protocol/agents';
import type { ApprovalView } from '../../protocol/approvals';
import { ControllerClient } from '../../protocol/client';
import { dial } from '../../protocol/dial';
import type { ModelRequest } from './model';
import { crash } from './processes';
import type { Sandbox } from './sandbox';
import { waitFor } from './wait';

/** Spawns an agent and waits until it is at rest. */
export async function spawnIdle(box: Sandbox, name: string, provider: string, ...flags: string[]) {
  await box.json(['spawn', name, '--provider', provider, '--new-window', ...flags]);
  return box.waitForAgent(name, { activity: 'idle' });
}

/** Sends a message, and waits for its receipt. */
export async function tell(box: Sandbox, name: string, text: string): Promise<void> {
  const receipt = await box
    .json(['send', '-', '--to', name, '--wait', '--timeout', '60000'], { input: text })
    .catch(async (error) => assert.fail(`${error.message}\n${await box.explain(name)}`));
  assert.equal(receipt.state, 'delivered');
}

/** Has a whole turn, and returns its first request to the model. */
export async function converse(box: Sandbox, name: string, text: string): Promise<ModelRequest> {
  const earlier = box.model.requests.length;
  await tell(box, name, text);
  const request = await box.model.waitForRequest(
    (candidate) => box.model.requests.indexOf(candidate) >= earlier && candidate.latest.includes(text),
  );
  await box.waitForAgent(name, { activity: 'done' });
  return request;
}

export async function screenOf(box: Sandbox, agent: AgentView): Promise<string> {
  return box.tmux(['capture-pane', '-p', '-t', agent.pane!]);
}

export function waitForScreen(box: Sandbox, agent: AgentView, text: string | RegExp): Promise<unknown> {
  const shows = (screen: string) => (typeof text === 'string' ? screen.includes(text) : text.test(screen));
  return waitFor(`the pane to show ${text}`, async () => shows(await screenOf(box, agent)), {
    explain: () => screenOf(box, agent),
  });
}

export async function press(box: Sandbox, agent: AgentView, ...keys: string[]): Promise<void> {
  await box.tmux(['send-keys', '-t', agent.pane!, ...keys]);
}

/** Types into the input box as a person would, without submitting. */
export async function draft(box: Sandbox, agent: AgentView, text: string): Promise<void> {
  await box.tmux([
    'set-buffer',
    '-b',
    'draft',
    text,
    ';',
    'paste-buffer',
    '-p',
    '-d',
    '-b',
    'draft',
    '-t',
    agent.pane!,
  ]);
  await waitForScreen(box, agent, text.trimEnd());
}

/** Presses a key until it has had its effect: a dialog drops keys in its first moments. */
export function pressUntil(box: Sandbox, agent: AgentView, key: string, hasWorked: () => unknown) {
  return waitFor(
    `${key} to have its effect`,
    async () => (await hasWorked()) || void (await press(box, agent, key)),
    {
      interval: 1000,
      explain: () => screenOf(box, agent),
    },
  );
}

export async function killController(box: Sandbox): Promise<void> {
  await crash((await box.json(['controller', 'status'])).pid);
}

/** The flags with which an agent runs shell commands without asking. They must come last. */
export function unasked(provider: string): string[] {
  return [
    '--extra-args',
    ...(provider === 'claude' ? ['--allowedTools', 'Bash'] : ['--sandbox', 'danger-full-access']),
  ];
}

export async function killAll(box: Sandbox): Promise<void> {
  await Promise.all((await box.json<AgentView[]>(['ls'])).map(({ id }) => box.json(['kill', id])));
}

/** A connection like the editor's, or like that agent's. */
export async function connect(box: Sandbox, as?: AgentView): Promise<ControllerClient> {
  await box.json(['controller', 'start']);
  return new ControllerClient((await dial(box.paths))!, { kind: 'editor', cwd: box.repo, session: as?.id });
}

/** Records every activity that a watcher is told of. */
export async function watchActivities(box: Sandbox) {
  const client = await connect(box);
  const seen = new Map<string, string[]>();
  const atStart = new Map<string, string>();
  client.onEvent((event) => {
    if (event.type !== 'agent') return;
    const history = seen.get(event.agent.name) ?? [];
    const now = event.agent.activity ?? event.agent.status;
    if ((history.at(-1) ?? atStart.get(event.agent.name)) !== now)
      seen.set(event.agent.name, [...history, now]);
  });
  for (const agent of (await client.request('events/subscribe', {})).agents) {
    atStart.set(agent.name, agent.activity ?? agent.status);
  }
  const of = (name: string) => seen.get(name) ?? [];
  /** Its connection is its own, so it may hear of a change after a poll has shown it. */
  const upTo = (name: string, last: string) =>
    waitFor(`a watcher to hear that ${name} is ${last}`, () => of(name).at(-1) === last && of(name));
  return { of, upTo, close: () => client.close() };
}

/** The agent's pending approval, once its dialog shows. */
export async function pendingApproval(box: Sandbox, name: string): Promise<ApprovalView> {
  const find = async () => (await box.json<ApprovalView[]>(['approval', 'list', '--agent', name]))[0];
  await box.waitForAgent(name, { reason: 'approval' });
  return waitFor(`an approval of ${name}`, find, { explain: () => box.explain(name) });
}

/** Runs a genie command as that agent's own shell would. */
export function asAgent(box: Sandbox, agent: AgentView, args: string[]) {
  return box.genie(args, { env: { GENIE_SESSION: agent.id, GENIE_AGENT_NAME: agent.name } });
}
