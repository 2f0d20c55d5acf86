import { z } from 'zod';
import type { AgentView } from '../agents';
import { PLANNER_PROVIDERS, type PlanStatus, type PlanView } from '../plans';
import { environment, requestId, returning, type Warnings } from './define';

export interface PlanStarted extends PlanView, Warnings {
  agent: AgentView;
}

export const planMethods = {
  'plans/start': returning<PlanStarted>()(
    'Start a planner that reads the code and writes a new wish. It needs an approval, and only a person can run that wish.',
    {
      requestId,
      slug: z.string(),
      from: z.string().describe("The idea in words, or an issue's number or URL."),
      provider: z.enum(PLANNER_PROVIDERS).optional(),
      model: z.string().min(1).optional(),
      env: environment,
    },
    { tool: 'wish_plan' },
  ),
  'plans/wait': returning<PlanStatus>()(
    "Wait until a planner's wish is ready, the planner needs a person, or the time is up. Returns its state then.",
    { slug: z.string().min(1), timeoutMs: z.int().positive().optional() },
    { agentVerb: 'wish wait', tool: 'wish_wait' },
  ),
};
