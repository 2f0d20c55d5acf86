import type { TrustView } from '../../protocol/methods/workspace';
import { command, type Family } from '../command';
import type { Line } from '../output';
import { valueLines } from '../trusted-values';

export const register: Family = (program, session) => {
  command(
    program,
    'trust',
    "let this repository's settings run commands and widen permissions",
    'trust',
    'trust --no-setup',
    'trust --revoke',
  )
    .option('--setup', 'run the detected install command in each new worktree (default, until you decline)')
    .option('--no-setup', 'trust it without the detected install command')
    .option('--revoke', 'stop trusting it')
    .action(async ({ revoke, setup }: { revoke?: boolean; setup?: boolean }) => {
      if (revoke) {
        const trust = await session.request('trust/revoke', {});
        session.out.result({ ok: true, ...trust }, () => [`No longer trusting ${trust.workspace}.`]);
        return;
      }
      const { fingerprint } = await session.request('trust/show', { setup });
      const trust = await session.request('trust/grant', { fingerprint, setup });
      session.out.result({ ok: true, ...trust }, () => [
        `Trusted ${trust.workspace}.`,
        ...covered(trust),
        ...aboutSetup(trust),
      ]);
    });
};

function aboutSetup({ values, declinesSetup }: TrustView): Line[] {
  if (declinesSetup) return ["Genie runs no detected install command. 'genie trust --setup' changes that."];
  return values.some(({ isDetected }) => isDetected)
    ? ["The detected command sets up each new worktree. To go without it, run 'genie trust --no-setup'."]
    : [];
}

function covered(trust: TrustView): Line[] {
  if (trust.values.length === 0) return ['Nothing in its settings runs a command or widens permissions.'];
  return [
    'These values now apply; changing one needs trust again:',
    ...valueLines(trust),
    "Undo it with 'genie trust --revoke'.",
  ];
}
