const retriable = new WeakSet<Error>();

/** Marks the failure of a command that will start from what the user entered, if it runs again. */
export function withInputKept(error: unknown): unknown {
  if (error instanceof Error) retriable.add(error);
  return error;
}

export function isInputKept(error: unknown): boolean {
  return error instanceof Error && retriable.has(error);
}

/** What the user chose in the steps of a command that then failed. */
export class KeptChoices<Choices> {
  private readonly byKey = new Map<string, Choices>();

  /** `steps` change the choices as they go. If they throw, the next run with this key starts from those. */
  async run(key: string, fresh: Choices, steps: (choices: Choices) => Promise<void>): Promise<void> {
    const choices = this.byKey.get(key) ?? fresh;
    this.byKey.delete(key);
    try {
      await steps(choices);
    } catch (error) {
      this.byKey.set(key, choices);
      throw withInputKept(error);
    }
  }
}

/** A list starts on its first row, so that is where an earlier choice goes. */
export function earlierFirst<Item>(items: Item[], wasChosen: (item: Item) => boolean): Item[] {
  return items.toSorted((one, other) => Number(wasChosen(other)) - Number(wasChosen(one)));
}
