import { GenieError } from '../../protocol/errors';
import type { DoctorCheck } from '../../protocol/methods/workspace';
import { command, type Family } from '../command';
import type { Color, Line } from '../output';
import type { Session } from '../session';

const COLORS: Record<DoctorCheck['state'], Color> = { ok: 'green', warning: 'yellow', error: 'red' };
const STATE_WIDTH = 'warning  '.length;

export const register: Family = (program, session) => {
  command(program, 'doctor', 'check the tools, the database and the settings', 'doctor').action(async () => {
    const checks = await runChecks(session);
    const failed = checks.filter(({ state }) => state === 'error').map(({ name }) => name);
    const failure = failed.length > 0 && {
      ok: false,
      error: 'invalid_state',
      message: `These checks failed: ${failed.join(', ')}.`,
    };
    session.out.result({ ok: true, ...failure, checks }, () => report(checks));
    if (failure) process.exitCode = 1;
  });
};

async function runChecks(session: Session): Promise<DoctorCheck[]> {
  try {
    return await session.request('doctor/check', { env: session.env });
  } catch (error) {
    if (!(error instanceof GenieError) || error.code !== 'controller_failed') throw error;
    const remedy = "Fix this, then run 'genie doctor' again for the other checks.";
    return [{ name: 'controller', state: 'error', detail: error.message, remedy }];
  }
}

function report(checks: DoctorCheck[]): Line[] {
  const nameWidth = Math.max(...checks.map(({ name }) => name.length)) + 2;
  const newLine = `\n${' '.repeat(STATE_WIDTH + nameWidth)}`;
  return checks.map(({ name, state, detail, remedy }) => [
    { text: state.padEnd(STATE_WIDTH), color: COLORS[state] },
    name.padEnd(nameWidth),
    (remedy ? `${detail}\n→ ${remedy}` : detail).replaceAll('\n', newLine),
  ]);
}
