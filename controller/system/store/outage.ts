import { GenieError } from '../../../protocol/errors';
import { isDiskFull } from '../../support/disk-full';

/** The outage of the database that this error stands for, if it does, from under TypeORM's wrapping. */
export function outageIn(error: unknown): GenieError | null {
  if (error instanceof GenieError) return error.code === 'database_unavailable' ? error : null;
  if (!(error instanceof Error)) return null;
  if ('driverError' in error) return outageIn(error.driverError);
  // The connection broke between two statements of a transaction.
  if (!/^QueryRunner(Provider)?AlreadyReleasedError$/.test(error.name)) return null;
  return new GenieError(
    'database_unavailable',
    'Lost the connection to the database. Agents keep running. Try again once the server is back.',
  );
}

/** A failure that is nobody's fault, and is waited out: the disk is full, or the database is away. */
export function isPassing(error: unknown): boolean {
  return isDiskFull(error) || outageIn(error) !== null;
}
