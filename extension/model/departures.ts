/** How long a row's menu may stay open after the row has gone. */
const RECENT_MS = 60_000;
/** No need has this id, so a command says only that it no longer waits. */
export const SOME_NEED = 'unknown';

/** Which request or prompt a click was meant for, if its row has gone. */
export class Departures {
  id: string | undefined;
  private lastAt = -Infinity;

  add(id: string, at: number): void {
    this.id = at - this.lastAt < RECENT_MS ? SOME_NEED : id;
    this.lastAt = at;
  }
}
