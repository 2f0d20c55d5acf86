import type { Argument, Command, Option } from 'commander';

export interface Candidate {
  word: string;
  about: string;
}

/** Looks up the names for a placeholder, such as the `agent` of `stop <agent>`. */
export type Names = (placeholder: string, command: Command) => Promise<Candidate[]>;

/** What may come next. The last of `words` is the one being typed, and may be empty. */
export async function candidatesFor(program: Command, words: string[], names: Names): Promise<Candidate[]> {
  const current = words.at(-1) ?? '';
  let command = program;
  let position = 0;
  let awaited: Option | undefined;
  for (const word of words.slice(0, -1)) {
    const child = command.commands.find((candidate) => candidate.name() === word);
    if (word === '--' || awaited?.variadic) return [];
    if (awaited) awaited = undefined;
    else if (word.startsWith('-')) awaited = takingValue(command, word);
    else if (child) command = child;
    else position += 1;
  }

  const valuesOf = (slot: Option | Argument | undefined): Candidate[] | Promise<Candidate[]> => {
    if (!slot) return [];
    const placeholder = 'flags' in slot ? (/<(.*)>/.exec(slot.flags)?.[1] ?? '') : slot.name();
    return slot.argChoices?.map((word) => ({ word, about: '' })) ?? names(placeholder, command);
  };
  const offered = async (): Promise<Candidate[]> => {
    if (awaited) return valuesOf(awaited);
    const flag = /^(--[\w-]+)=/.exec(current)?.[1];
    if (flag) {
      const values = await valuesOf(takingValue(command, flag));
      return values.map(({ word, about }) => ({ word: `${flag}=${word}`, about }));
    }
    const help = command.createHelp();
    if (current.startsWith('-'))
      return help
        .visibleOptions(command)
        .flatMap(({ long, description }) => (long ? [{ word: long, about: description }] : []));
    if (command.commands.length > 0 && position === 0)
      return help
        .visibleCommands(command)
        .map((child) => ({ word: child.name(), about: child.description() }));
    const last = command.registeredArguments.at(-1);
    return valuesOf(command.registeredArguments[position] ?? (last?.variadic ? last : undefined));
  };
  return (await offered()).filter(({ word }) => word.startsWith(current));
}

function takingValue(command: Command, flag: string): Option | undefined {
  return command.options.find(({ long, short, required }) => required && (flag === long || flag === short));
}
