/** Runs the tasks that share a key one after another. */
export class KeyedQueue {
  private readonly tails = new Map<string, Promise<unknown>>();

  run<T>(key: string, task: () => T | Promise<T>): Promise<T> {
    const result = (this.tails.get(key) ?? Promise.resolve()).then(task);
    const tail: Promise<unknown> = result
      .catch(() => undefined)
      .finally(() => {
        if (this.tails.get(key) === tail) this.tails.delete(key);
      });
    this.tails.set(key, tail);
    return result;
  }

  /** Resolves when every task queued so far has ended. */
  async drained(): Promise<void> {
    await Promise.all(this.tails.values());
  }
}

/** Never runs `task` twice at once: calls made during a run share one further run. */
export function coalesce(task: () => Promise<void>): () => Promise<void> {
  let current: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  return () => {
    next ??= current.then(() => {
      next = undefined;
      return task();
    });
    current = next.catch(() => undefined);
    return next;
  };
}
