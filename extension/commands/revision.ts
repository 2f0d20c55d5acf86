import type { Request } from '../../protocol/client';
import { GenieError } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';
import { agrees, confirm, withProgress } from '../ui/notify';
import type { Draft } from '../webviews/contracts';

const QUOTE_WIDTH = 500;

/** If chat was refused because its team is done, offers to revise the team with that text. Otherwise it throws. */
export async function reviseInstead(
  refusal: unknown,
  request: Request,
  team: string,
  { text, requestId }: Draft,
): Promise<null> {
  if (!(refusal instanceof GenieError && refusal.details.isTeamDone)) throw refusal;
  const detail = `Nobody reads its chat any more. A fix agent can make this change, which is then validated, reviewed and pushed:\n\n${oneLine(text, QUOTE_WIDTH)}`;
  if (!(await agrees(`${team} is done. Revise it with your text?`, detail, 'Revise')))
    throw new GenieError(refusal.code, `Not sent: ${team} is done, so nobody would read it.`);
  await withProgress(`Revise ${team}…`, request('runs/revise', { requestId, team, text }));
  confirm(`${team} sends a fix agent.`);
  return null;
}
