import { InvalidArgumentError, Option } from 'commander';
import { KNOWN_PROVIDERS } from '../protocol/agents';
import { GenieError } from '../protocol/errors';
import { MAX_MESSAGE_BYTES } from '../protocol/limits';
import { decodeText } from '../protocol/text';

/** An option that takes one of `choices`, in any letter case. */
export function choiceOption(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices).argParser((given) => {
    const choice = choices.find((known) => known.toLowerCase() === given.toLowerCase());
    if (choice === undefined) throw new InvalidArgumentError(`Use one of: ${choices.join(', ')}.`);
    return choice;
  });
}

/** It takes further names, from the user's settings, so the controller checks it. */
export function providerOption(flags: string, description: string, more: string[] = []): Option {
  return new Option(flags, description)
    .choices([...KNOWN_PROVIDERS, ...more])
    .argParser((given) => given.toLowerCase());
}

export function positiveInteger(given: string): number {
  const value = Number(given);
  if (!/^\d+$/.test(given) || value < 1 || !Number.isSafeInteger(value)) {
    throw new InvalidArgumentError('Use a whole number above 0.');
  }
  return value;
}

/** A text argument: itself, or standard input for `-`. */
export async function textArgument(given: string): Promise<string> {
  if (given !== '-') {
    // This overwrites the arguments, which `ps` would show to every user for as long as the command waits.
    process.title = 'genie';
    return given;
  }
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    bytes += chunk.length;
    // The controller judges the exact size; this stops an endless stream, with room for a BOM and a last CRLF.
    if (bytes > MAX_MESSAGE_BYTES + 5) {
      throw new GenieError(
        'limit_exceeded',
        `The text on standard input is over the limit of ${MAX_MESSAGE_BYTES / 2 ** 20} MiB. Put it in a file and send the path.`,
      );
    }
  }
  const text = decodeText(Buffer.concat(chunks));
  if (text === null) {
    throw new GenieError(
      'usage',
      'Standard input is not UTF-8 text. Convert it to UTF-8, or send the path of the file.',
    );
  }
  return text.replaceAll('\r\n', '\n').replace(/\n$/, '');
}

export async function optionalText(given: string | undefined): Promise<string | undefined> {
  return given === undefined ? undefined : textArgument(given);
}

/** For an option that may be repeated. */
export function collect(value: string, earlier?: string[]): string[] {
  return [...(earlier ?? []), value];
}
