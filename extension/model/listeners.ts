/** An event without `vscode`, so that the model runs in unit tests. */
export class Listeners {
  private readonly listeners = new Set<() => void>();

  add(listener: () => void): { dispose(): void } {
    this.listeners.add(listener);
    return { dispose: () => void this.listeners.delete(listener) };
  }

  call(): void {
    for (const listener of this.listeners) listener();
  }
}
