import type { Action } from '../ui/notify';

/** For each failure, what its command was about. */
const subjects = new WeakMap<Error, string | undefined>();

/** Marks the failure of a command that will start from what the user entered, if it runs again. */
export function withInputKept(error: unknown, subject?: string): unknown {
  if (error instanceof Error) subjects.set(error, subject);
  return error;
}

/** The button that runs a command again, if it failed with its input kept. */
export function retryOf(error: unknown, command: string, target: unknown): Action[] {
  if (!(error instanceof Error) || !subjects.has(error)) return [];
  return [{ title: 'Try Again', command, argument: target ?? subjects.get(error) }];
}

/** What the user chose in the steps of a command that then failed. */
export class KeptChoices<Choices> {
  private readonly bySubject = new Map<string, Choices>();

  /** `steps` change the choices as they go. If they throw, the next run for this folder, team or wish starts from those. */
  async run(subject: string, fresh: Choices, steps: (choices: Choices) => Promise<void>): Promise<void> {
    const choices = this.bySubject.get(subject) ?? fresh;
    this.bySubject.delete(subject);
    try {
      await steps(choices);
    } catch (error) {
      this.bySubject.set(subject, choices);
      throw withInputKept(error, subject);
    }
  }
}

/** A list starts on its first row, so that is where an earlier choice goes. */
export function earlierFirst<Item>(items: Item[], wasChosen: (item: Item) => boolean): Item[] {
  return items.toSorted((one, other) => Number(wasChosen(other)) - Number(wasChosen(one)));
}
