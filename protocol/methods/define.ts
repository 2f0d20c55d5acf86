import { z } from 'zod';

/** Who asks, and from where. Every request carries it as `caller`. */
export const callerSchema = z.object({
  kind: z.enum(['cli', 'editor']).default('cli'),
  /** Picks the workspace, and anchors relative paths. */
  cwd: z.string(),
  /** `GENIE_SESSION`: the id of the calling agent. */
  session: z.string().optional(),
});
export type Caller = z.output<typeof callerSchema>;

/** The caller's environment, for the methods that start programs. It is never logged or stored in the database. */
export const environment = z.record(z.string(), z.string());

/** Chosen by the client: a request that is sent again with the same id has its effect once. */
export const requestId = z.uuid().optional();

/** Any way of naming an agent, and the team that is searched first. */
export const agentTarget = { agent: z.string().min(1), team: z.string().optional() };

/** One agent, a team's, those of every workspace or, with none of these, those of the caller's workspace. */
export const agentSelection = {
  agent: agentTarget.agent.optional(),
  team: agentTarget.team,
  all: z.boolean().optional(),
};

export interface Warnings {
  warnings: string[];
}

export interface Method<Shape extends z.ZodRawShape, Result> {
  summary: string;
  params: z.ZodObject<Shape>;
  /** Only a type: no value is ever here. */
  result?: Result;
}

/** `returning<Result>()(summary, params)`: two calls, so that the parameters' type is still inferred. */
export function returning<Result>(): <Shape extends z.ZodRawShape>(
  summary: string,
  params: Shape,
) => Method<Shape, Result> {
  return (summary, params) => ({ summary, params: z.object(params) });
}
