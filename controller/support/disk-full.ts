import { messageOf } from '../../protocol/errors';

/** As Node, Postgres and git word it; a quota and a file-size limit, which kills git, come to the same. A checkout names no cause. */
const NO_ROOM =
  /no space left on device|quota exceeded|file too large|ended by SIGXFSZ|died of signal 25\b|error: unable to write file /i;

/** Such a failure is nobody's fault, and passes once there is room again. */
export function isDiskFull(error: unknown): boolean {
  return NO_ROOM.test(messageOf(error));
}
