import { GenieError } from '../protocol/errors';
import type { Params } from '../protocol/methods';
import { shellQuote } from '../protocol/text';
import { textArgument } from './arguments';
import { newRequestId, type Session } from './session';

export interface PlanFlags extends Pick<Params<'plans/start'>, 'provider' | 'model'> {
  wait?: boolean;
  timeout?: number;
}

export async function startPlan(
  session: Session,
  slug: string,
  idea: string,
  flags: PlanFlags,
): Promise<void> {
  const { provider, model, wait, timeout } = flags;
  const { out, env } = session;
  const params = { requestId: newRequestId(), slug, from: await textArgument(idea), provider, model, env };
  const started = await session.request('plans/start', params);
  for (const warning of started.warnings) out.warn(warning);
  const [wish, planner] = [shellQuote(slug), shellQuote(started.agent.name)];
  const opening = `${started.agent.name} is writing ${started.file}`;
  if (wait) {
    if (!out.json) out.note(`${opening}. Follow it with 'genie read ${planner} --follow'.`);
    return awaitPlan(session, slug, timeout);
  }
  out.result({ ok: true, ...started }, () => [
    opening,
    "You get mail when the plan is ready, or when the planner has a question ('genie inbox').",
    `  Follow it:        genie read ${planner} --follow`,
    `  Wait for it:      genie wish wait ${wish}`,
    `  Ask for changes:  genie send --to ${planner} <text>`,
    `  Read it, then:    genie team create ${wish} --wish ${wish}`,
  ]);
}

export async function awaitPlan(
  session: Session,
  slug: string,
  timeoutMs: number | undefined,
): Promise<void> {
  const status = await session.request('plans/wait', { slug, timeoutMs });
  const again = `'genie wish wait ${shellQuote(slug)}'`;
  if (status.state === 'drafting')
    throw new GenieError('timeout', `${status.message} Go on waiting with ${again}.`, { ...status });
  const ok = status.state === 'ready';
  session.out.result({ ok, ...status }, () => [status.message]);
  if (ok) return;
  session.out.hint(`After that, ${again} waits again.`);
  process.exitCode = 1;
}
