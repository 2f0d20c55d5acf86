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
