import { Command, Option } from 'commander';
import type { Session } from './session';

/** Adds a family of commands to the program. */
export type Family = (program: Command, session: Session) => void;

/** Adds a command with what all of them have: examples in its help, `--json` and `--no-color`. */
export function command(parent: Command, usage: string, description: string, ...examples: string[]): Command {
  return group(parent, usage, description, ...examples)
    .option('--json', 'print JSON')
    .addOption(accepted('--no-color'))
    .addOption(accepted('--no-input'));
}

/** Adds a command that only holds others. */
export function group(parent: Command, usage: string, description: string, ...examples: string[]): Command {
  const lines = examples.map((example) => `  genie ${example}`);
  return parent
    .command(usage)
    .description(description)
    .addHelpText('after', `\n${lines.length > 1 ? 'Examples' : 'Example'}:\n${lines.join('\n')}`);
}

/** A flag that is only let through: `run` reads it before parsing. */
export function accepted(flag: string): Option {
  const option = new Option(flag).hideHelp();
  // Otherwise `--no-color` would be the opposite of spawn's `--color <color>`.
  option.negate = false;
  return option;
}

export const TEAM_FIRST = ['--team <team>', 'look for the agent in this team first'] as const;
