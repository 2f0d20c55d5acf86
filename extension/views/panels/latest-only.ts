/** Runs `fetch` once at a time. Calls that come meanwhile share one more run, so no old answer wins. */
export function latestOnly(fetch: () => Promise<void>): () => Promise<void> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  return () => {
    next ??= running.then(() => {
      next = undefined;
      return fetch();
    });
    running = next.catch(() => undefined);
    return next;
  };
}
