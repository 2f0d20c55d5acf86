import type { LogFormat } from '../../domain/log-format';
import { decodeLine, LogFile } from '../../support/log-file';

/**
 * Whether a provider would resume from this log. A kill or a full disk during the first turn leaves one that
 * holds no conversation yet, and a provider refuses to start on that.
 */
export async function isResumable(file: string | null, format: LogFormat | undefined): Promise<boolean> {
  if (file === null || !format) return false;
  const search = async (log: LogFile): Promise<boolean> => {
    for await (const lines of log.forward(0, log.size)) {
      for (const line of lines) {
        const fields = decodeLine(line);
        if (typeof fields !== 'string' && format.makesResumable(fields)) return true;
      }
    }
    return false;
  };
  return (await LogFile.using(file, search)) ?? false;
}
