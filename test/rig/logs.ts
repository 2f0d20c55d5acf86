import { readdirSync } from 'node:fs';
import path from 'node:path';
import { say, shell, together, tool, writeFile, type Provider } from './model';
import { stdoutOf } from './run';
import type { Sandbox } from './sandbox';

const ONE_TURN = {
  claude: ['-p', '--permission-mode', 'manual', '--allowedTools', 'Bash,Write,Edit,Agent'],
  codex: ['exec', '--sandbox', 'workspace-write'],
};

export function logsIn(box: Sandbox): string[] {
  return readdirSync(box.home, { recursive: true, encoding: 'utf8' })
    .filter((file) => /(projects\/[^/]+|sessions\/.+)\/[^/]+\.jsonl$/.test(file))
    .map((file) => path.join(box.home, file))
    .sort();
}

/** Has the real CLI play one turn without a pane, and returns the log that it wrote. */
export async function recordLog(box: Sandbox, provider: Provider, prompt: string, args: string[] = []) {
  const before = logsIn(box);
  const all = [...ONE_TURN[provider], ...args, '--', prompt];
  stdoutOf([provider, ...all], await box.run(provider, all, { input: '' }));
  const log = logsIn(box).find((file) => !before.includes(file));
  if (!log) throw new Error(`${provider} wrote no log.`);
  return log;
}

export const SAMPLE_PROMPT = 'Write the café notes 🧞';

/** A turn with an edit, a command that fails, one that works and a reply: nine entries. */
export function scriptSampleTurn(box: Sandbox): void {
  box.model.on(
    SAMPLE_PROMPT,
    together(say('Starting.'), writeFile('notes.txt', 'naïve\n')),
    shell('echo broken; exit 3'),
    shell('echo $((6 * 7))'),
    say('Notes written.\nuser: that is all'),
  );
}

/** The provider's own tool for starting a subagent. */
export function startSubagent(provider: Provider, prompt: string) {
  return provider === 'claude'
    ? tool('Agent', { description: 'Help', prompt, subagent_type: 'general-purpose' })
    : tool('collaboration__spawn_agent', { task_name: 'helper', message: prompt, fork_turns: 'none' });
}
