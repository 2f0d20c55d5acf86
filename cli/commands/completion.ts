import { Argument } from 'commander';
import { oneLine } from '../../protocol/text';
import { command, type Family } from '../command';
import { candidatesFor } from '../completion/candidates';
import { namesFrom } from '../completion/names';
import { SCRIPTS, type Shell } from '../completion/scripts';

export const register: Family = (program, session) => {
  const { out } = session;
  command(
    program,
    'completion',
    'print the script that completes commands, flags and names',
    'completion bash >> ~/.bashrc',
    'completion zsh >> ~/.zshrc',
    'completion fish > ~/.config/fish/completions/genie.fish',
  )
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .argument('[words...]', 'for the script: the command line so far, after --')
    .action(async (shell: Shell, words: string[]) => {
      if (words.length === 0) {
        if (out.json) out.result({ ok: true, shell, script: SCRIPTS[shell] }, () => []);
        else out.text(SCRIPTS[shell]);
        return;
      }
      const typed = shell === 'bash' ? withoutEquals(words) : words;
      const candidates = await candidatesFor(program, typed, namesFrom(session));
      out.text(
        candidates.map(({ word, about }) => `${word}${about && `\t${oneLine(about, 80)}`}\n`).join(''),
      );
    });
};

/** bash splits `--team=a` into three words, and completes the last alone. */
function withoutEquals(words: string[]): string[] {
  return [...words.filter((word) => word !== '='), ...(words.at(-1) === '=' ? [''] : [])];
}
