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
    'trust --revoke',
  )
    .option('--revoke', 'stop trusting it')
    .action(async ({ revoke }: { revoke?: boolean }) => {
      if (revoke) {
        const trust = await session.request('trust/revoke', {});
        session.out.result({ ok: true, ...trust }, () => [`No longer trusting ${trust.workspace}.`]);
        return;
      }
      const { fingerprint } = await session.request('trust/show', {});
      const trust = await session.request('trust/grant', { fingerprint });
      session.out.result({ ok: true, ...trust }, () => [`Trusted ${trust.workspace}.`, ...covered(trust)]);
    });
};

function covered(trust: TrustView): Line[] {
  if (trust.values.length === 0) return ['Nothing in its settings runs a command or widens permissions.'];
  return [
    'These values now apply; changing one needs trust again:',
    ...valueLines(trust),
    "Undo it with 'genie trust --revoke'.",
  ];
}
