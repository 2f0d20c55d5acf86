import { GenieError } from '../../protocol/errors';
import type { MethodName } from '../../protocol/methods';

const DEFAULT_SECONDS = 60;
/** Null waits for as long as the connection lasts. */
const SECONDS: Partial<Record<MethodName, number | null>> = {
  'merging/merge': null,
  'messages/wait': null,
  'transcripts/wait': null,
  'adoptions/create': 600,
  'agents/resumeAll': 600,
  'agents/spawn': 600,
  'db/backup': 600,
  'db/export': 600,
  'forks/create': 600,
  'rescue/free': 600,
  'rescue/restore': 600,
  'rewinds/run': 600,
  'runs/clean': 600,
  'runs/pr': 600,
  'teams/create': 600,
  'teams/disband': 600,
  'teams/done': 600,
};

/** A controller that hangs must not leave a command hanging too. */
export async function withDeadline<Result>(method: string, reply: Promise<Result>): Promise<Result> {
  const { [method as MethodName]: seconds = DEFAULT_SECONDS } = SECONDS;
  if (seconds === null) return reply;
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_resolve, reject) => {
    const message = `The controller did not answer ${method} within ${seconds} seconds, and may still carry it out. "Genie: Show Controller Log" may say why.`;
    timer = setTimeout(() => reject(new GenieError('timeout', message)), seconds * 1000);
  });
  try {
    return await Promise.race([reply, expiry]);
  } finally {
    clearTimeout(timer);
  }
}
