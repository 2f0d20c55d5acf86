import type { Command } from 'commander';
import { choiceOption, positiveInteger } from '../arguments';

export interface WaitFlags {
  wait?: boolean;
  until?: 'done' | 'green';
  timeout?: number;
}

/** Adds the flags that `followTeam` takes. */
export function waitable(verb: Command): Command {
  return verb
    .option('--wait', 'show the progress until the end; exit 0 when done, 1 when blocked')
    .addOption(
      choiceOption('--until <end>', "with green, --wait goes on until the pull request's checks pass", [
        'done',
        'green',
      ]),
    )
    .option('--timeout <ms>', 'how long --wait waits (default: no limit)', positiveInteger)
    .hook('preAction', () => {
      const flags = verb.opts<WaitFlags>();
      for (const flag of ['until', 'timeout'] as const)
        if (flags[flag] !== undefined && !flags.wait) verb.error(`--${flag} needs --wait`);
    });
}
