import type { GenieError } from '../../../protocol/errors';
import type { DoctorCheck } from '../../../protocol/methods/workspace';
import type { GeniePaths } from '../../../protocol/paths';
import { findProgram, type Environment } from '../../support/programs';

/** What `doctor` can still say when the services did not start. */
export function outageReport(failure: GenieError, paths: GeniePaths, env: Environment): DoctorCheck[] {
  const tools = ['tmux', 'git'].map((name): DoctorCheck => {
    const found = findProgram(name, env.PATH);
    return found
      ? { name, state: 'ok', detail: found, remedy: null }
      : { name, state: 'error', detail: 'not on PATH', remedy: `Install ${name} with your package manager.` };
  });
  const fix = failure.details.backup ? "Run 'genie db restore'" : 'Fix this';
  const remedy = `${fix}, then run 'genie doctor' again for the other checks. The log is ${paths.log}.`;
  return [...tools, { name: subjectOf(failure), state: 'error', detail: failure.message, remedy }];
}

function subjectOf({ code }: GenieError): string {
  if (code === 'invalid_settings') return 'settings';
  return code.startsWith('database_') ? 'database' : 'controller';
}
