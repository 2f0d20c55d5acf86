import { sandboxObstacle } from '../../scripts/setup/sandbox.mjs';

/** Why this machine can't start the sandbox that wishes run in, or null if it can. */
export const SANDBOX_OBSTACLE: string | null = sandboxObstacle();

/** Skips the enclosing `describe` where no sandbox can start. `npm test` then names its tests. */
export function needsSandbox(): void {
  before('look for a sandbox', function () {
    if (SANDBOX_OBSTACLE !== null) this.skip();
  });
}

/** The settings with the sandbox turned off, where none can start. */
export function fitToMachine(settings: { sandbox?: object }): object {
  if (SANDBOX_OBSTACLE === null) return settings;
  return { ...settings, sandbox: { enabled: false, ...settings.sandbox } };
}
