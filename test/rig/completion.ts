import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { shellQuote } from '../../protocol/text';
import type { Sandbox } from './sandbox';
import { waitFor } from './wait';

const SHELLS = {
  bash: { file: '.bashrc', argv: ['bash', '--noprofile'] },
  zsh: { file: '.zshrc', argv: ['zsh', '-d'] },
  fish: { file: '.config/fish/completions/genie.fish', argv: ['fish'] },
};

/** What is typed before a Tab, and what the line then ends in. */
const CASES = [
  ['genie spa', 'genie spawn'],
  ['genie team disb', 'genie team disband'],
  ['genie spawn x --permiss', '--permission-mode'],
  ['genie spawn --provider=cod', '--provider=codex'],
  ['genie spawn --layout vertical revi', 'vertical reviewer'],
  ['genie send "two words" --to gard', '--to gardener'],
  ['genie db import READ', 'import README.md'],
];

/** Sets completion up as its help says, then presses Tab in that shell. An agent "gardener" must exist. */
export async function pressTabs(box: Sandbox, shell: keyof typeof SHELLS): Promise<void> {
  const { file, argv } = SHELLS[shell];
  const script = path.join(box.makeFolder(path.dirname(`home/${file}`)), path.basename(file));
  writeFileSync(script, (await box.genie(['completion', shell])).stdout);
  box.putScript('genie', `exec ${box.cli.map(shellQuote).join(' ')} "$@"`);
  const socket = path.join(box.root, `${shell}.sock`);
  const tmux = async (...args: string[]) =>
    (await box.run('tmux', ['-f', '/dev/null', '-S', socket, ...args])).stdout;
  const screen = () => tmux('capture-pane', '-p');
  const shows = (text: string) =>
    waitFor(`${shell} to show ${text}`, async () => (await screen()).includes(text), { explain: screen });

  await tmux('new-session', '-d', '-x', '200', '--', ...argv);
  try {
    await tmux('send-keys', 'echo rea"d"y', 'Enter');
    await shows('ready');
    for (const [typed, completed] of CASES) {
      // The mark tells a completion from the grey suggestion that fish shows by itself.
      await tmux('send-keys', 'C-u', typed, 'Tab', '@');
      await shows(`${completed} @`);
    }
  } finally {
    await tmux('kill-server');
  }
}
