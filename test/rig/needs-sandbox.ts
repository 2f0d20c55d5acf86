import { sandboxObstacle } from '../../scripts/setup/sandbox.mjs';

/** Why this machine can't start the sandbox that wishes run in, or null if it can. */
export const SANDBOX_OBSTACLE: string | null = sandboxObstacle();

/** Skips the enclosing `describe` where no sandbox can start. Call it first there. `npm test` then names its tests. */
export function needsSandbox(): void {
  if (SANDBOX_OBSTACLE === null) return;
  // A hook is the one way to the suite. A pending suite takes no more hooks, so none cleans up what was never set up.
  const { parent } = before(() => {}) as unknown as Mocha.Hook;
  parent!.pending = true;
}

/** The settings with the sandbox turned off, where none can start. */
export function fitToMachine(settings: { sandbox?: object }): object {
  if (SANDBOX_OBSTACLE === null) return settings;
  return { ...settings, sandbox: { enabled: false, ...settings.sandbox } };
}
