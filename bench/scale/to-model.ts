import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import type { AgentView } from '../../protocol/agents';
import { CLI, type Provider, type Sandbox } from '../../test/rig';
import { stdoutOf } from '../../test/rig/run';
import type { Contender } from '../measure';

/** Lets the agent finish drawing its last turn, as it would between a person's messages. */
const SETTLE_MS = 300;

/**
 * Times from the start of a command until the model has the text. It runs from bash, as the baseline does, and
 * needs bash 5. `afterwards` gets the command's output, and is not timed.
 */
export function toModel(
  box: Sandbox,
  commandFor: (text: string) => string[],
  afterwards: (output: string) => Promise<unknown>,
): Contender['sample'] {
  return async () => {
    const text = `Message ${randomUUID()}`;
    const command = commandFor(text);
    const script = 'echo $EPOCHREALTIME; "$@" </dev/null';
    const stdout = stdoutOf(command, await box.run('bash', ['--norc', '-c', script, 'bash', ...command]));
    const { arrivedAt } = await box.model.waitForRequest(text);
    await afterwards(stdout.slice(stdout.indexOf('\n')).trim());
    await pause(SETTLE_MS);
    return { wallMs: arrivedAt - parseFloat(stdout) * 1000 };
  };
}

export function barePaste(box: Sandbox, { name, pane, provider }: AgentView): Contender {
  const tmux = ['tmux', '-S', box.paths.tmuxSocket];
  const paste = ['paste-buffer', '-dp', '-t', pane!, ';', 'send-keys', '-t', pane!, 'Enter'];
  const atRest = () => box.waitForAgent(name, { activity: 'done' });
  return {
    name: `tmux paste, ${provider}`,
    sample: toModel(box, (text) => [...tmux, 'set-buffer', text, ';', ...paste], atRest),
  };
}

/** It may take two Node starts longer than `paste`, so its stage's baseline must be `node -e 0`. */
export function genieSend(box: Sandbox, { name, provider }: AgentView, paste: Contender): Contender {
  const send = (text: string) => [CLI, 'send', text, '--to', name];
  const atRest = () => box.waitForAgent(name, { activity: 'done' });
  return {
    name: `genie send, ${provider}`,
    sample: toModel(box, send, atRest),
    within: { baselines: 2, of: paste },
  };
}

/** A window with the provider alone, in a tmux server that runs already: no hooks, no MCP server, no identity. */
export async function bareSpawn(box: Sandbox, provider: Provider): Promise<Contender> {
  const tmux = ['-f', '/dev/null', '-S', path.join(box.root, 'bare.sock')];
  await box.run('tmux', [...tmux, 'new-session', '-d', 'cat']);
  // Codex's daemon would outlive the window, and serve the next round.
  const program = provider === 'codex' ? ['codex', '--no-daemon'] : [provider];
  const open = (text: string) => [
    'tmux',
    ...tmux,
    'new-window',
    '-dPF',
    '#{pane_id}',
    '-c',
    box.repo,
    ...program,
    text,
  ];
  const close = (pane: string) => box.run('tmux', [...tmux, 'kill-pane', '-t', pane]);
  return { name: `tmux new-window, ${provider}`, sample: toModel(box, open, close) };
}

export function genieSpawn(box: Sandbox, provider: Provider): Contender {
  const spawn = (text: string) => [CLI, 'spawn', 'newcomer', text, '--provider', provider, '--new-window'];
  const kill = () => box.json(['kill', 'newcomer']);
  return { name: `genie spawn, ${provider}`, sample: toModel(box, spawn, kill), target: { wall: 1.4 } };
}

/** The warm-up round starts its daemon. */
export function claudeInBackground(box: Sandbox): Contender {
  const stop = async (output: string) => {
    const args = ['stop', /\b[0-9a-f]{8}\b/.exec(output)?.[0] ?? output];
    stdoutOf(['claude', ...args], await box.run('claude', args));
  };
  return { name: 'claude --bg', sample: toModel(box, (text) => ['claude', '--bg', text], stop) };
}
