import semver from 'semver';
import { messageOf } from '../../../protocol/errors';
import type { DoctorCheck } from '../../../protocol/methods/workspace';
import { findProgram } from '../../support/programs';
import { Git } from './run';

/** The first version of git that has `fetch --no-write-fetch-head`. */
const OLDEST_GIT = '2.29.0';
const DEADLINE_MS = 10_000;

export async function inspectGit(searchPath: string | undefined): Promise<DoctorCheck> {
  const name = 'git';
  const remedy = `Install git ${OLDEST_GIT} or later with your package manager.`;
  const program = findProgram(name, searchPath);
  if (!program) return { name, state: 'error', detail: 'git is not on PATH.', remedy };
  try {
    const version = semver.coerce(await new Git('/', { PATH: searchPath }).run(['version'], DEADLINE_MS));
    const detail = `${version?.version ?? 'An unknown version'} at ${program}`;
    return version && semver.gte(version, OLDEST_GIT)
      ? { name, state: 'ok', detail, remedy: null }
      : { name, state: 'error', detail, remedy };
  } catch (error) {
    return { name, state: 'error', detail: messageOf(error), remedy };
  }
}
